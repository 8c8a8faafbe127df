// Package article finds the main content of a page, with its title, author, date
// and language, on any site. It reads only the parsed page.
//
// The stages run in this order, each in a file of its own:
//
//   - roles: what the markup claims each element is for, such as a menu or an advert
//   - measure: how much text, link text and prose each block has
//   - title: which heading names the page
//   - overrule: which of those claims the text contradicts
//   - choose: the element that has the most prose and the least else
//   - trim: what inside that element is not content
//
// Each stage takes time in proportion to the page. No rule names a site. Weights
// and thresholds are judged by TestLabelledSets, on sites that were not tuned on.
package article

import (
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/extract/markdown"
	"github.com/skitter/skitter/selector"
)

// Article is the main content of a page. It never changes. Its methods return ""
// for what the page lacks.
type Article struct {
	page *page
	// parts hold the content, in order: any summary under the headline, then
	// the body or the posts of a discussion.
	parts []tree.ID
}

// Find analyses the HTML page that root is in. The url is a hint to its kind, and may be "".
func Find(root selector.Selection, url string) *Article {
	n, ok := root.Node()
	if !ok {
		n, _ = selector.ParseHTML("").Node()
	}
	p := newPage(n.Doc)
	p.discussion = p.head.isDiscussion(url)
	p.classify()
	p.measure()
	p.headline = p.findHeadline()
	p.narrowToMain()
	p.overrule()
	return &Article{p, p.trim(p.choose())}
}

// Text returns the content as plain text, without the title and the captions of pictures.
func (a *Article) Text() string {
	return a.join("", func(part tree.ID) string { return a.page.plainText(part, caption) })
}

// Markdown returns the content under its title. If resolve is not nil, it makes links absolute.
func (a *Article) Markdown(resolve func(href string) (string, error)) string {
	o := markdown.Options{Resolve: resolve, Skip: func(id tree.ID) bool { return a.page.nodes[id].dropped }}
	var title string
	if text := a.Title(); text != "" {
		title = markdown.Heading(text)
	}
	return a.join(title, func(part tree.ID) string { return markdown.From(tree.Node{Doc: a.page.doc, ID: part}, o) })
}

// join returns "" if no part has anything, since a title alone is no content.
func (a *Article) join(title string, write func(part tree.ID) string) string {
	var texts []string
	for _, part := range a.parts {
		if text := write(part); text != "" {
			texts = append(texts, text)
		}
	}
	if title != "" && texts != nil {
		texts = append([]string{title}, texts...)
	}
	return strings.Join(texts, "\n\n")
}
