// Package examples holds the worked examples: scenario files for fakebroker run,
// and the tests that assert what each one shows. See docs/examples.md.
package examples
