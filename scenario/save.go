package scenario

import (
	"encoding/json"
	"errors"
	"reflect"
)

// JSON returns the scenario as a file, which is valid YAML too. It fails for a
// scenario that holds Go functions.
func (s Scenario) JSON() ([]byte, error) {
	var err error
	s.Version = Version
	s.rewritten(func(l leaf) {
		if l.Kind() == reflect.Func {
			err = at(errors.New("a Go function cannot be saved"), l.path...)
		}
	})
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}
