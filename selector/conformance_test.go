package selector_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/selector"
)

type selectorCase struct {
	Group, Page, Type string
	CSS, XPath        *string
	Vars              map[string]any
	Namespaces        map[string]string
	Want              []string
	Error             bool
}

func (c selectorCase) run(root selector.Selection, opts ...selector.Option) (string, selector.Selection) {
	for name, value := range c.Vars {
		opts = append(opts, selector.Var(name, value))
	}
	for prefix, uri := range c.Namespaces {
		opts = append(opts, selector.Namespace(prefix, uri))
	}
	if c.CSS != nil {
		return *c.CSS, root.CSS(*c.CSS, opts...)
	}
	return *c.XPath, root.XPath(*c.XPath, opts...)
}

func TestConformanceSelectors(t *testing.T) {
	cases := testenv.ReadCases[selectorCase](t, "selectors.jsonl")
	if len(cases) == 0 {
		t.Fatal("selectors.jsonl holds no cases")
	}
	for _, c := range cases {
		page, err := os.ReadFile(filepath.Join(testenv.Cases(t, "pages"), c.Page))
		if err != nil {
			t.Fatal(err)
		}
		parse := selector.ParseHTML
		if c.Type == "xml" {
			parse = selector.ParseXML
		}
		root := parse(string(page))
		q, got := c.run(root)
		if (got.Err() != nil) != c.Error || !slices.Equal(got.GetAll(), c.Want) {
			t.Errorf("%s: %s on %s = %q, %v; want %q, error %v", c.Group, q, c.Page, got.GetAll(), got.Err(), c.Want, c.Error)
		}
		if _, first := c.run(root, selector.FirstOnly()); !slices.Equal(first.GetAll(), got.First().GetAll()) {
			t.Errorf("%s: the first of %s on %s = %q; want %q", c.Group, q, c.Page, first.GetAll(), got.First().GetAll())
		}
	}
	t.Logf("%d cases", len(cases))
}
