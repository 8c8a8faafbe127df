package shell

import (
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

func TestResultsAreBounded(t *testing.T) {
	nested := selector.ParseHTML(strings.Repeat("<div>", 100) + strings.Repeat("x", 15_000)).CSS("div")
	if results, err := collect(nested, selector.Selection.Get, 2<<20); err != nil || len(results) != 100 {
		t.Errorf("below the limit: %d results, %v", len(results), err)
	}
	if _, err := collect(nested, selector.Selection.Get, 1<<20); err == nil || !strings.Contains(err.Error(), "the 100 matches take over 1 MiB") {
		t.Errorf("past it: %v", err)
	}
}
