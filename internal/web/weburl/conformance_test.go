package weburl

import (
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

func TestConformanceURLs(t *testing.T) {
	type link struct {
		Base, Href string
		Want       string // empty if invalid
	}
	for _, c := range testenv.ReadCases[link](t, "urls.jsonl") {
		got, err := NewBase(c.Base, nil).Resolve(c.Href)
		if got != c.Want || (err != nil) != (c.Want == "") {
			t.Errorf("%q on %q = %q, %v; want %q", c.Href, c.Base, got, err, c.Want)
		}
	}
}

func TestConformanceSamePage(t *testing.T) {
	type pair struct {
		A, B string
		Same bool
	}
	for _, c := range testenv.ReadCases[pair](t, "same-page.jsonl") {
		if a, b := canonical(t, c.A), canonical(t, c.B); (a == b) != c.Same {
			t.Errorf("%q gives %q and %q gives %q; want same = %v", c.A, a, c.B, b, c.Same)
		}
	}
}

func canonical(t *testing.T, raw string) string {
	t.Helper()
	url, err := Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return string(AppendCanonical(nil, url))
}
