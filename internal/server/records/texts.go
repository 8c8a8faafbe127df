package records

import (
	"encoding/json"
	"errors"
)

// Texts is a JSON object whose values are taken as a command line would have them:
// a string as it is, and anything else as its JSON.
type Texts map[string]string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Texts) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if json.Unmarshal(data, &raw) != nil {
		return errors.New("arguments and settings are each a JSON object of names and values")
	}
	*t = Texts{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*t)[name] = text
	}
	return nil
}
