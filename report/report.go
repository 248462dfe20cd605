// Package report writes what the checks made of a history: [HTML] for people,
// [JUnit] for CI and [JSON] for programs. A [Suite] does the same for many
// named runs.
//
// Every writer takes a result that came from [assertions.Run]. Names chosen by
// users stay text in each format, whatever characters they hold.
package report

import (
	"io"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/internal/safejson"
)

// JSON writes the result as one indented JSON object. Its times are nanoseconds
// since "start".
func JSON(w io.Writer, result *assertions.Result) error {
	h := result.History()
	encoder := safejson.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Start      time.Time `json:"start"`
		Seed       uint64    `json:"seed,omitzero"`
		Incomplete string    `json:"incomplete,omitempty"`
		*assertions.Result
	}{h.Header.Start, h.Header.Seed, h.Incomplete, result})
}
