package settings

import (
	"fmt"

	"github.com/skitter/skitter/internal/base/yamltree"
)

// SetFile sets each NAME: value of a YAML or JSON file of up to 1 MiB.
// Scalars are read as typed, so 01234 and 1.10 keep their zeros in a string
// setting. Errors, also those from a later [Settings.Check], begin with
// path:line:column.
func (s *Settings) SetFile(path string, p Priority) error {
	data, err := yamltree.ReadFile(path)
	if err != nil {
		return err
	}
	root, err := yamltree.Parse(path, data)
	if err != nil {
		return err
	}
	if root.Kind != yamltree.Map && root.Kind != yamltree.Null {
		return fmt.Errorf("%s: want lines of NAME: value, with a space after the colon", root.Place)
	}
	asTyped := func(n *yamltree.Node) string { return n.Text }
	values := map[string]any{}
	for _, pair := range root.Pairs {
		values[pair.Key.Text] = Located{Value: pair.Setting(asTyped), Where: pair.Key.Place.String()}
	}
	return s.SetMap(values, p)
}
