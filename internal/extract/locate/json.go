package locate

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/skitter/skitter/selector"
)

var plainKey = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

// Paths returns JSONPaths to the values in root that hold text, by the rules of [Value].
func Paths(root selector.Selection, text string) []string {
	type place struct {
		path string
		cost float64
	}
	var found []place
	m := newMatcher(Sample{Value: text})
	walkJSON(root, nil, func(value selector.Selection, path jsonPath) {
		fit := m.fit(value.Text())
		if fit == noFit && m.value != "" && m.isWithin(value.Text()) {
			fit = 2 * fitWithin
		}
		if fit < noFit && (len(found) < maxSuggestions || fit < found[maxSuggestions-1].cost) {
			found = append(found, place{path.String(), fit})
			slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(a.cost, b.cost) })
			found = found[:min(len(found), maxSuggestions)]
		}
	})
	var paths []string
	for _, p := range found {
		paths = append(paths, p.path)
	}
	return paths
}

func keyStep(key string) string {
	if plainKey.MatchString(key) {
		return "." + key
	}
	quoted, _ := json.Marshal(key) // a string always encodes
	return "[" + string(quoted) + "]"
}
