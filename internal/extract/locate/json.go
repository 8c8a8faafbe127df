package locate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	var walk func(value selector.Selection, steps []string)
	walk = func(value selector.Selection, steps []string) {
		kind := value.Kind()
		if kind != selector.KindArray && kind != selector.KindObject {
			fit := m.fit(value.Text())
			if fit == noFit && m.value != "" && m.isWithin(value.Text()) {
				fit = 2 * fitWithin
			}
			if fit < noFit && (len(found) < maxSuggestions || fit < found[maxSuggestions-1].cost) {
				found = append(found, place{strings.Join(steps, ""), fit})
				slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(a.cost, b.cost) })
				found = found[:min(len(found), maxSuggestions)]
			}
			return
		}
		members := value.Children()
		for i := range members.Len() {
			step := fmt.Sprintf("[%d]", i)
			if kind == selector.KindObject {
				step = keyStep(members.At(i).Name())
			}
			walk(members.At(i), append(steps, step))
		}
	}
	walk(root, append(make([]string, 0, 64), "$"))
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
