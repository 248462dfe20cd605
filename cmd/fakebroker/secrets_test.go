package main

import (
	"strings"
	"testing"
)

func TestACommandIsShownWithoutItsCredentials(t *testing.T) {
	for command, want := range map[string]string{
		"kcat -X sasl.password=horse -X sasl.username=ann {topic}": "kcat -X 'sasl.password=***' -X sasl.username=ann {topic}",
		"app --API-Key horse --client-secret=horse token.py -v":    "app --API-Key '***' '--client-secret=***' token.py -v",
		`java -Dsasl.jaas.config=Plain;password="horse" App`:       "java '-Dsasl.jaas.config=***' App",
	} {
		if got := shellLine(strings.Fields(command)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
