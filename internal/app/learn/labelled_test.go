package learn_test

import (
	"context"
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/skitter/skitter/internal/app/learn"
	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/internal/test/testenv"
)

type recipe struct {
	Site, Role string
	Visible    []string
	Fields     map[string]any
}

var jsonLD = regexp.MustCompile(`(?is)<script[^>]*ld\+json.*?</script>`)

func tidy(value any) string {
	if list, ok := value.([]any); ok {
		var members []string
		for _, member := range list {
			members = append(members, tidy(member))
		}
		return "[" + strings.Join(members, "¦") + "]"
	}
	return strings.Join(strings.Fields(norm.NFKC.String(locate.TextOf(value))), " ")
}

// It learns from one page of each site, without its JSON-LD, and reads the site's other pages.
// A third of the sites were kept out of development.
func TestLabelledRecipes(t *testing.T) {
	answers, pages := testenv.Answers[recipe](t, "recipes"), testenv.Pages(t, "recipes")
	page := func(id string) *locate.Page {
		return locate.NewPage("https://site.test/recipe", "html", jsonLD.ReplaceAllString(pages[id], ""), nil)
	}
	right, cases := map[bool]float64{}, map[bool]float64{}
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		train := answers[id]
		if train.Role != "train" {
			continue
		}
		keptOut := sha256.Sum256([]byte(train.Site))[0]%3 == 0
		var example learn.Example
		for _, name := range train.Visible {
			example = append(example, learn.Value{Name: name, Value: train.Fields[name]})
		}
		own := page(id)
		result, err := learn.Spider(t.Context(), learn.Task{URL: own.URL, Example: example}, func(context.Context, string, bool) (*learn.Page, error) {
			return &learn.Page{Page: own}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(result.Rules, "each:") {
			t.Errorf("%s is taken for a list", id)
		}
		rules := fieldRules(t, result.Rules)
		for other, test := range answers {
			if test.Site != train.Site || test.Role != "test" {
				continue
			}
			scope := page(other).Whole()
			for _, name := range test.Visible {
				if !slices.Contains(train.Visible, name) {
					continue
				}
				cases[keptOut]++
				if r, learnt := rules[name]; learnt && tidy(scope.Read(r)) == tidy(test.Fields[name]) {
					right[keptOut]++
				}
			}
		}
	}
	all := (right[true] + right[false]) / (cases[true] + cases[false])
	t.Logf("exact: %.3f of %.0f values; %.3f of the %.0f kept out", all, cases[true]+cases[false], right[true]/cases[true], cases[true])
	if all < 0.8 {
		t.Errorf("only %.3f of the values are exact", all)
	}
}
