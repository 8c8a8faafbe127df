package repair

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A redesign changes every page of a site in the same way. What it does to an element
// depends only on the seed and on what the element was called.
type redesign struct{ seed uint64 }

func (d redesign) roll(n int, about ...any) int {
	h := fnv.New64a()
	fmt.Fprint(h, about, d.seed, "salt")
	return int(h.Sum64() >> 17 % uint64(n)) //nolint:gosec // it is below n
}

var (
	figures  = regexp.MustCompile(`\d+`)
	newWords = strings.Fields("box unit tile line part slot piece panel entry block2 cell thing figure lead note mark label info")
	newTags  = map[string][]string{
		"div": {"section", "div"}, "section": {"div"}, "article": {"div", "section"}, "span": {"b", "strong", "em"},
		"p": {"div"}, "h1": {"h2", "div"}, "h2": {"h3", "div"}, "h3": {"h4", "div"},
	}
)

func (d redesign) name(old string) string {
	letters := func() (text string) {
		for i := range 6 {
			text += string("abcdefghijkXYZ0123456789"[d.roll(24, old, i)])
		}
		return text
	}
	word := newWords[d.roll(len(newWords), old, "word")]
	switch d.roll(4, "style") {
	case 0:
		return "css-" + letters()
	case 1:
		return "Ui_" + word + "__" + letters()
	case 2:
		if d.roll(3, old, "dropped") == 0 {
			return ""
		}
	}
	return word + "-" + newWords[d.roll(len(newWords), old, "second")]
}

func signature(n *html.Node) string {
	for _, a := range n.Attr {
		if a.Key == "class" {
			return n.Data + "." + figures.ReplaceAllString(a.Val, "")
		}
	}
	return n.Data
}

func (d redesign) apply(page string) string {
	doc, _ := html.Parse(strings.NewReader(page))
	d.change(doc)
	var out strings.Builder
	_ = html.Render(&out, doc)
	return out.String()
}

func (d redesign) change(n *html.Node) {
	children := slices.Collect(n.ChildNodes())
	was := signature(n)
	isBlock := func(c *html.Node) bool { return c.Type == html.ElementNode || strings.TrimSpace(c.Data) == "" }
	if (n.Data == "div" || n.Data == "main" || n.Data == "body") && d.roll(3, was, "reorder") == 0 && !slices.ContainsFunc(children, func(c *html.Node) bool { return !isBlock(c) }) {
		slices.SortStableFunc(children, func(a, b *html.Node) int { return d.roll(1000, signature(a)) - d.roll(1000, signature(b)) })
		for _, c := range children {
			n.RemoveChild(c)
			n.AppendChild(c)
		}
	}
	for _, c := range children {
		if c.Type == html.ElementNode && c.Data != "svg" {
			d.change(c)
		}
	}
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "id" || strings.HasPrefix(a.Key, "item") || a.Key == "rel"
	})
	for i, a := range n.Attr {
		if a.Key == "class" {
			classes := strings.Fields(a.Val)
			for j := range classes {
				classes[j] = d.name(classes[j])
			}
			n.Attr[i].Val = strings.TrimSpace(strings.Join(classes, " "))
		}
	}
	tags := newTags[n.Data]
	if tags == nil {
		return
	}
	wrapper := "div"
	if n.Data == "span" {
		wrapper = "span"
	}
	if d.roll(3, was, "tag") == 0 {
		n.Data, n.DataAtom = tags[d.roll(len(tags), was)], 0
	}
	if d.roll(4, was, "wrap") == 0 {
		w := &html.Node{Type: html.ElementNode, Data: wrapper, Attr: []html.Attribute{{Key: "class", Val: d.name(was + "wrapper")}}}
		n.Parent.InsertBefore(w, n)
		n.Parent.RemoveChild(n)
		w.AppendChild(n)
	}
}
