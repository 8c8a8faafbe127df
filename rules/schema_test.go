package rules

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

//go:embed schema.json
var schema []byte

// Beyond this, every file that another test runs is validated against the schema.
func TestSchemaHasTheLoadersKeysAndWords(t *testing.T) {
	type definition struct {
		Title      string
		Properties map[string]struct {
			Description string
			Ref         string `json:"$ref"`
			AnyOf       []struct{ Enum []string }
		}
	}
	var root struct {
		definition
		Defs map[string]definition `json:"$defs"`
	}
	if err := json.Unmarshal(schema, &root); err != nil {
		t.Fatal(err)
	}
	defined := map[string]definition{root.Title: root.definition}
	for _, d := range root.Defs {
		if d.Properties != nil {
			defined[d.Title] = d
		}
	}
	words := map[string][]string{"parse": formats, "from": origins, "type": fieldTypes, "in": paramHomes}
	for _, s := range []shape{
		fileShape, argumentShape, requestShape, forEachShape, sitemapShape, loginShape, pageShape, queryShape,
		followShape, submitShape, nextShape, fieldShape, thenShape, renderShape, actionShape, contractShape, returnsShape, boundsShape,
	} {
		properties := defined[s.name].Properties
		if got := slices.Sorted(maps.Keys(properties)); !slices.Equal(got, slices.Sorted(slices.Values(s.keys))) {
			t.Errorf("%s has the keys %v in the schema, and %v in the loader", s.name, got, s.keys)
		}
		for key, property := range properties {
			if owner, shared, ok := strings.Cut(strings.TrimPrefix(property.Ref, "#/$defs/"), "/properties/"); ok {
				property = root.Defs[owner].Properties[shared]
			}
			if property.Description == "" {
				t.Errorf("%s: %s has no description", s.name, key)
			}
			if want := words[key]; want != nil && !slices.Equal(property.AnyOf[0].Enum, want) {
				t.Errorf("%s takes %v in the schema, and %v in the loader", key, property.AnyOf[0].Enum, want)
			}
		}
		delete(defined, s.name)
	}
	for title := range defined {
		t.Errorf("the schema defines %s, which the loader does not know", title)
	}
}
