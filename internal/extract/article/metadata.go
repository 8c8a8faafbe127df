package article

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/schema"
)

// Language returns the language that the page declares, as a tag such as "en" or "pt-BR".
// Header is the response's Content-Language.
func (a *Article) Language(header string) string {
	doc, meta := a.page.doc, a.page.head.meta
	root := max(doc.RootElement(), tree.Root)
	for _, declared := range [...]string{doc.Attr(root, "lang"), doc.Attr(root, "xml:lang"), meta["content-language"], meta["og:locale"], meta["dc.language"], meta["language"], header} {
		first, _, _ := strings.Cut(declared, ",")
		if tag, err := language.Raw.Parse(strings.TrimSpace(first)); err == nil && tag != language.Und {
			return tag.String()
		}
	}
	return ""
}

// described yields the things that may describe the page's content, the likeliest first.
func described(data *schema.Data) iter.Seq[*schema.Thing] {
	return func(yield func(*schema.Thing) bool) {
		for _, name := range [...]string{"Article", "Recipe", "Question", "WebPage"} {
			if things := data.OfType(name); len(things) > 0 && !yield(things[0]) {
				return
			}
		}
	}
}

// Author returns the names of the authors, parted by commas.
func (a *Article) Author(data *schema.Data) string {
	for thing := range described(data) {
		var names []string
		for _, author := range thing.Get("author") {
			if name := nameIn(cmp.Or(author.Thing.Text("name"), author.Text())); name != "" && len(names) < maxAuthors && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if names != nil {
			return strings.Join(names, ", ")
		}
	}
	if names := a.page.head.citedAuthors; names != nil {
		return strings.Join(names, ", ")
	}
	for _, key := range [...]string{"author", "article:author", "dc.creator", "dcterms.creator", "byl"} {
		if name := nameIn(a.page.head.meta[key]); name != "" {
			return name
		}
	}
	for id, n := range a.nearHeadline() {
		if n.ownText > 0 && a.page.isByline(id) || n.tag == link && a.page.doc.Attr(id, "rel") == "author" {
			if name := nameIn(a.page.shortText(id)); name != "" {
				return name
			}
		}
	}
	return ""
}

const maxAuthors = 50

// isByline reports whether an element or a close ancestor has that role.
func (p *page) isByline(id tree.ID) bool {
	for range 3 {
		if p.nodes[id].roles&byline != 0 {
			return true
		}
		id = max(p.doc.Parent(id), p.body)
	}
	return false
}

var aroundName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((written|posted|published|story|words) )?(by|von|par|por|di|door|av|auth?or|auteur|автор)(:? |:|$)| ?([|•·/]| [-–—] | on ).*$`)
})

// nameIn returns the name in a byline, or "" if it has none.
func nameIn(text string) string {
	if len(text) > 200 || strings.Contains(text, "://") {
		return ""
	}
	name := strings.Trim(aroundName().ReplaceAllString(tidy(text), ""), " ,:")
	if words := strings.Count(name, " ") + 1; words > 8 || words > 1 && strings.ContainsFunc(name, unicode.IsDigit) || !strings.ContainsFunc(name, unicode.IsLetter) {
		return ""
	}
	return name
}

// Published returns the day or time of publication in ISO 8601, as exactly as the page gives it.
func (a *Article) Published(data *schema.Data, hints convert.Hints) string {
	for text := range a.dates(data) {
		// Year 1 and the first day of 1970 are what a program writes for no date.
		if t, iso, err := hints.Date(strings.TrimSpace(text), ""); text != "" && err == nil && t.Year() > 1000 && t.Unix()/86400 != 0 {
			return iso
		}
	}
	return ""
}

// dates yields the texts that may say when the page was published, the likeliest first.
func (a *Article) dates(data *schema.Data) iter.Seq[string] {
	return func(yield func(string) bool) {
		for thing := range described(data) {
			if !yield(cmp.Or(thing.Text("datePublished"), thing.Text("dateCreated"))) {
				return
			}
		}
		for _, key := range [...]string{
			"article:published_time", "og:article:published_time", "datepublished", "citation_publication_date", "citation_date",
			"dcterms.issued", "dc.date.issued", "dcterms.created", "dc.date", "pubdate", "publishdate", "publish-date", "date",
		} {
			if !yield(a.page.head.meta[key]) {
				return
			}
		}
		for id, n := range a.nearHeadline() {
			if n.roles&(metadata|byline) == 0 {
				continue
			}
			text := a.page.doc.Attr(id, "datetime")
			if text == "" && !a.page.discussion { // where the first date is often that on which a member joined
				text = a.page.shortText(id)
			}
			if !yield(text) {
				return
			}
		}
	}
}

// nearHeadline yields the nodes where a byline may be: from just before the
// headline to the first stretch of the content, and outside other stories and comments.
func (a *Article) nearHeadline() iter.Seq2[tree.ID, *node] {
	const before, after = 20, 400 // nodes
	p := a.page
	start := a.parts[0]
	if p.headline != tree.None {
		start = p.headline
	}
	return func(yield func(tree.ID, *node) bool) {
		for id := max(start-before, p.body); id < min(start+after, p.doc.End(p.body)); id++ {
			n := &p.nodes[id]
			if n.tag == unread || n.roles&(comments|teaser|related|sidebar|navigation|caption) != 0 && !p.holds(id, start) {
				id = p.doc.End(id) - 1
			} else if !yield(id, n) {
				return
			}
		}
	}
}

// shortText returns all the text of a small element, dropped or not, and "" for a large one.
func (p *page) shortText(id tree.ID) string {
	if p.doc.End(id)-id > 32 {
		return ""
	}
	return tidy(p.doc.Text(id))
}
