package preview

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/extract/locate"
	"github.com/skitter/skitter/selector"
)

const (
	maxMarked = 500 // matches of one choice
	maxSample = 120 // characters of its text
)

// A Pick is an element that was clicked, or else text to look for.
type Pick struct {
	Element int    `json:"element"`
	Text    string `json:"text"`
	// Each is the CSS of a repeated item. What is picked inside one gets selectors from there.
	Each string `json:"each"`
}

// A Choice is a selector for what was picked.
type Choice struct {
	Use      string `json:"use"` // "field", "item field" (inside each), "all" (it and its like) or "json"
	Selector string `json:"selector"`
	Text     string `json:"text"`
	Matches  int    `json:"matches"`
	Elements []int  `json:"elements"` // to mark in the copy
}

// Choices returns selectors for pick, the best of each use first.
func (p *Page) Choices(pick Pick) ([]Choice, error) {
	root := p.root()
	c := &chooser{root: root, all: elements(root), choices: []Choice{}}
	switch {
	case pick.Text != "" && p.Format == "json":
		for _, path := range locate.Paths(root, pick.Text) {
			found := root.JSON(path)
			c.choices = append(c.choices, Choice{"json", path, sample(found.Text()), found.Len(), []int{}})
		}
	case pick.Text != "":
		c.add("field", root, locate.Value(root, pick.Text))
	case pick.Element < 0 || pick.Element >= c.all.Len():
		return nil, errors.New("the page has no such element")
	default:
		c.element(c.all.At(pick.Element), pick.Each)
	}
	return c.choices, nil
}

type chooser struct {
	root, all selector.Selection
	choices   []Choice
}

func (c *chooser) element(e selector.Selection, each string) {
	const few = 3
	use, scope, searched := "field", c.root, c.root
	if each != "" {
		items := c.root.CSS(each)
		for up := e.Parent(); up.Len() > 0; up = up.Parent() {
			if items.Index(up) >= 0 {
				use, scope, searched = "item field", up, items
				break
			}
		}
	}
	one := locate.Element(scope, e)
	one = one[:min(len(one), few)]
	for _, name := range []string{"href", "src"} {
		if value, ok := e.Attr(name); ok && len(one) > 0 {
			one = append(one, locate.Suggestion{CSS: fmt.Sprintf("%s::attr(%s)", one[0].CSS, name), Text: value})
		}
	}
	like := locate.Like(c.root, e)
	c.add(use, searched, one)
	c.add("all", c.root, like[:min(len(like), few)])
}

func (c *chooser) add(use string, scope selector.Selection, suggestions []locate.Suggestion) {
	for _, s := range suggestions {
		css, _, _ := strings.Cut(s.CSS, "::attr(")
		matches, numbers, marked := scope.CSS(css), &numberer{all: c.all}, []int{}
		for i := range min(matches.Len(), maxMarked) {
			marked = append(marked, numbers.number(matches.At(i)))
		}
		c.choices = append(c.choices, Choice{use, s.CSS, sample(s.Text), matches.Len(), slices.DeleteFunc(marked, func(n int) bool { return n < 0 })})
	}
}

func sample(text string) string { return fmt.Sprintf("%.*s", maxSample, text) }
