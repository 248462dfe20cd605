package main

import (
	"regexp"
	"slices"
)

const secretName = `(?i)[\w.-]*(password|secret|token|jaas|api[._-]?key)[\w.-]*`

var (
	secretSetting = regexp.MustCompile(`(?s)(` + secretName + `=).*`)
	secretFlag    = regexp.MustCompile(`^-` + secretName + `$`)
)

// withoutSecrets hides the credentials in a user's command, which reports show and CI keeps.
func withoutSecrets(args []string) []string {
	const hidden = "***"
	shown := slices.Clone(args)
	for i, arg := range args {
		if shown[i] = secretSetting.ReplaceAllString(arg, "${1}"+hidden); i > 0 && secretFlag.MatchString(args[i-1]) {
			shown[i] = hidden
		}
	}
	return shown
}
