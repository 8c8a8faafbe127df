package crawl_test

import (
	"fmt"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func TestItemsInAMapKeepTheirDigits(t *testing.T) {
	spider := &script{base: newShop(t, 1).Base, paths: []string{"/page/1"}, parse: func(p *skitter.Page) error {
		p.Emit(map[string]int64{"id": 1<<53 + 1})
		return nil
	}}
	var got []any
	for item, err := range crawl.Items[map[string]any](t.Context(), spider) {
		must(t, err)
		got = append(got, item["id"])
	}
	if fmt.Sprint(got) != "[9007199254740993]" {
		t.Errorf("got %s", got)
	}
}
