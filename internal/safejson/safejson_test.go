package safejson

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestInvisibleCharactersAreEscapedWithoutLoss(t *testing.T) {
	const name = "é😀\x1b\x7f\u009b\u202e\U000e0041"
	var text bytes.Buffer
	if err := NewEncoder(&text).Encode(name); err != nil {
		t.Fatal(err)
	}
	if want := `"é😀\u001b\u007f\u009b\u202e\udb40\udc41"` + "\n"; text.String() != want {
		t.Errorf("got %q, want %q", &text, want)
	}
	var decoded string
	if err := json.Unmarshal(text.Bytes(), &decoded); err != nil || decoded != name {
		t.Errorf("it decodes to %q, %v", decoded, err)
	}
}
