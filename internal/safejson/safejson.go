// Package safejson writes JSON that is safe to show on a terminal.
package safejson

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// NewEncoder returns an encoder that also escapes the invisible characters that
// JSON lets stand, such as C1 controls and direction overrides. The text decodes
// to the same value.
func NewEncoder(w io.Writer) *json.Encoder { return json.NewEncoder(escaper{w}) }

// escaper relies on an encoder writing each value in one piece.
type escaper struct{ io.Writer }

func (e escaper) Write(text []byte) (int, error) {
	const firstLeftAlone = 0x7f // the encoder escapes the controls below it
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < firstLeftAlone || unicode.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := e.Writer.Write(escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}
