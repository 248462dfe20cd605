// Package judge applies the checks as the command line and the control API ask for them.
package judge

import (
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
)

// Criteria are what a user may change about the built-in checks.
type Criteria struct {
	// MaxPause, if set, replaces the bound that is derived from a group's timings.
	MaxPause time.Duration
	// Promises are KEY=VALUE, and hold for every client.
	Promises []string
	// Only names the checks, or rows of checks, to run. Empty means all.
	Only []string
}

// Judge checks a history. It fails if the criteria name something unknown.
func (c Criteria) Judge(h *history.History) (*assertions.Result, error) {
	var err error
	checks := assertions.Defaults()
	if len(c.Only) > 0 {
		if checks, err = assertions.Named(c.Only...); err != nil {
			return nil, err
		}
	}
	if c.MaxPause > 0 {
		checks = append(checks, assertions.MaxPause(c.MaxPause))
	}
	if len(c.Promises) > 0 {
		if h, err = h.WithPromises(c.Promises...); err != nil {
			return nil, err
		}
	}
	return assertions.Run(h, checks...), nil
}

// Validate returns the error that Judge would.
func (c Criteria) Validate() error {
	_, err := c.Judge(&history.History{})
	return err
}
