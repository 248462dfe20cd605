package main

import (
	"os"
	"runtime/debug"

	"example.com/fakebroker/history"
)

type checkCommand struct {
	History string `arg:"" predictor:"file" help:"A history saved by --history, or - for standard input."`
	judgeFlags
}

func (checkCommand) Help() string {
	return `Examples:

    fakebroker check run.jsonl
    fakebroker check run.jsonl --max-pause 2s --promise seeks=true --html run.html`
}

func (c *checkCommand) Run() error {
	if err := c.prepare(c.History); err != nil {
		return err
	}
	// Nearly all that is allocated from here on is kept, so collecting often frees little.
	debug.SetGCPercent(400)
	h, err := c.read()
	if err != nil {
		return err
	}
	result, err := c.criteria().Judge(h)
	if err != nil {
		return err
	}
	return c.conclude(c.History, result)
}

func (c *checkCommand) read() (*history.History, error) {
	if c.History == "-" {
		return history.Read(os.Stdin)
	}
	return history.ReadFile(c.History)
}
