package product

import (
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

type score struct{ right, given, wanted float64 }

func (s *score) add(right, given, wanted bool) {
	for count, holds := range map[*float64]bool{&s.right: right, &s.given: given, &s.wanted: wanted} {
		if holds {
			*count++
		}
	}
}

func (s *score) f1() float64 { return 2 * s.right / max(s.given+s.wanted, 1) }

// The scores are F1, with one answer a page. A part of the sites was not looked at in development.
func TestLabelledPages(t *testing.T) {
	pages := testenv.Pages(t, "products")
	floors := map[string]float64{"price": 0.85, "sku": 0.75, "availability": 0.8, "out of stock": 0.6}
	scores := map[string]*score{}
	for id, want := range testenv.Answers[struct {
		URL                      string
		Price, SKU, Availability []string
	}](t, "products") {
		home, _ := url.Parse(want.URL)
		heldBack := crc32.ChecksumIEEE([]byte(home.Hostname()))%3 == 0
		// The real URL is withheld, as it is from a scorer that serves the pages itself.
		got := find(pages[id], "http://localhost/"+id)
		mark := func(name, got string, want []string) {
			right := slices.ContainsFunc(want, func(w string) bool {
				return w == got || name == "price" && trimZeros(strings.TrimSpace(w)) == trimZeros(got)
			})
			for _, key := range []string{name, name + map[bool]string{false: ", tuned on", true: ", held back"}[heldBack]} {
				if scores[key] == nil {
					scores[key] = &score{}
				}
				scores[key].add(right, got != "", len(want) > 0)
			}
			if !right && !heldBack && (got != "" || len(want) > 0) {
				t.Logf("%s: %.6s %s: got %q, want %q", name, id, home.Host, got, want)
			}
		}
		mark("price", got.Price, want.Price)
		mark("sku", got.SKU, want.SKU)
		mark("availability", got.Availability, want.Availability)
		mark("out of stock", strings.TrimPrefix(got.Availability, InStock), slices.DeleteFunc(want.Availability, func(a string) bool { return a == InStock }))
	}
	for name, s := range scores {
		t.Logf("F1 of %s: %.3f %+v", name, s.f1(), *s)
		if s.f1() < floors[name] {
			t.Errorf("F1 of %s is under %v", name, floors[name])
		}
	}
}
