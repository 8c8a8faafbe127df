package traps

import (
	"regexp"
	"testing"

	"github.com/skitter/skitter"
)

func TestFamiliesAndTheirPatterns(t *testing.T) {
	families := [][]string{
		{"/wiki/Lamp", "/wiki/Topic_7"},
		{"/wiki/Special:Log", "/wiki/Special:AllPages"},
		{"/cal?month=1", "/cal?month=-40"},
		{"/w?title=A&action=edit", "/w?action=info&title=B"},
		{"/s?a=1&b=2&c=3", "/s?x=1&y=2&z=3&q=4"},
		{"/a/b/a/b/", "/a/b/c/a/b/c/d"},
	}
	shapeAt := func(path string) shape { return shapeOf(&skitter.Request{URL: "https://site.example" + path}) }
	for i, paths := range families {
		want := shapeAt(paths[0])
		for _, path := range paths {
			if shapeAt(path) != want || !regexp.MustCompile(want.pattern()).MatchString("https://site.example"+path) {
				t.Errorf("%s is not of the family %s", path, want.pattern())
			}
		}
		for _, others := range families[:i] {
			if shapeAt(others[0]) == want {
				t.Errorf("%s and %s are one family", others[0], paths[0])
			}
		}
	}
}
