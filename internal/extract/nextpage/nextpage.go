// Package nextpage finds the link to the next page of a list, on any site and in
// any language. It reads only the page that it is given, in one pass.
//
// No one sign is sure: "next" also turns a carousel, and a 2 may be a day in a
// calendar. So each URL collects the signs of all the links to it, and the best
// is given only if they add up to enough. It is never the page itself, nor on
// another site.
package nextpage

import (
	"net/url"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector"
)

// signs is a set of reasons for or against a URL.
type signs uint

const (
	declared     signs = 1 << iota // rel=next
	declaredPost                   // rel=next with a title, which blogs use for the next post
	inHead                         // <link rel=next>
	saysNext                       // in its text, title or image
	saysMore                       // "older posts", "load more"
	classNext
	arrow
	inPager
	nextNumber // it follows the current page's in a row of numbers
	countsOn   // its URL is the page's with a higher count
	countsBack
	saysOther // "previous", "last", "next month"
)

var weights = map[signs]int{
	declared: 6, declaredPost: 3, inHead: 6, saysNext: 6, saysMore: 3, classNext: 3, arrow: 3,
	inPager: 2, nextNumber: 5, countsOn: 3, countsBack: -6, saysOther: -5,
}

const enough = 6

func (s signs) weight() (sum int) {
	for sign, weight := range weights {
		if s&sign != 0 {
			sum += weight
		}
	}
	return sum
}

// A finder holds what is known of one page.
type finder struct {
	doc     *tree.Document
	page    *url.URL
	resolve func(href string) (string, error)
	signs   map[string]signs
	urls    []string // the keys of signs, in the page's order
	row     []number // the run of numbers that is being read
	links   int
	isLast  bool // a pager shows this page as its last
}

// Find returns the absolute URL of the page after the one at root, or "". The
// page came from pageURL, and resolve makes its links absolute.
func Find(root selector.Selection, pageURL string, resolve func(href string) (string, error)) string {
	node, ok := root.Node()
	page, err := url.Parse(pageURL)
	if !ok || err != nil {
		return ""
	}
	f := finder{doc: node.Doc, page: page, resolve: resolve, signs: map[string]signs{}}
	f.walk(node.ID)
	// Plug-ins declare a next page past the last, and for a front page that is no list.
	isFront := page.RequestURI() == "/" && f.links > 20
	best, most := "", enough-1
	for _, link := range f.urls {
		if f.signs[link] == inHead && (f.isLast || isFront) {
			continue
		}
		if weight := (f.signs[link] | f.count(link)).weight(); weight > most {
			best, most = link, weight
		}
	}
	return best
}

func (f *finder) walk(top tree.ID) {
	for n := top; n < f.doc.End(top); n++ {
		switch name := f.doc.LocalName(n); {
		case f.doc.Kind(n) == tree.TextNode:
			f.addToRow(n, f.doc.Data(n), "")
		case name == "script", name == "style", name == "template", name == "select":
			n = f.doc.End(n) - 1
		case name == "link" && hasToken(f.doc.Attr(n, "rel"), "next"):
			if f.doc.Attr(n, "title") == "" {
				f.note(f.doc.Attr(n, "href"), inHead)
			} else {
				f.note(f.doc.Attr(n, "href"), declaredPost)
			}
		case name == "a":
			f.links++
			text := f.linkText(n)
			f.addToRow(n, text, f.doc.Attr(n, "href"))
			if found := f.read(n, text); found != 0 {
				f.note(f.doc.Attr(n, "href"), found|f.surroundings(n))
			}
			n = min(f.doc.End(n)-1, n+largestLink)
		}
	}
	f.endRow()
}

// largestLink is the most nodes that are read of a link. A larger one is no pager's.
const largestLink = 24

func (f *finder) linkText(link tree.ID) string {
	var text strings.Builder
	for n := link + 1; n < min(f.doc.End(link), link+largestLink); n++ {
		if f.doc.Kind(n) == tree.TextNode && f.doc.LocalName(f.doc.Parent(n)) != "style" {
			text.WriteString(f.doc.Data(n) + " ")
		}
	}
	return strings.TrimSpace(text.String())
}

// read returns the signs that a link itself shows.
func (f *finder) read(link tree.ID, text string) (found signs) {
	found = wording(text)
	classes := f.names(link) + " " + f.names(f.doc.Parent(link))
	if strings.Contains(classes, "disabled") || f.doc.Attr(link, "aria-disabled") == "true" {
		return 0
	}
	for n := link; n < min(f.doc.End(link), link+largestLink); n++ {
		for _, label := range [...]string{"title", "aria-label", "alt"} {
			found |= wording(f.doc.Attr(n, label))
		}
		if src := strings.ToLower(f.doc.Attr(n, "src")); n > link {
			classes += " " + f.names(n) + " " + src[strings.LastIndexByte(src, '/')+1:]
		}
	}
	isLong := len([]rune(text)) > 20 && found&(saysNext|saysMore) == 0
	switch {
	case !hasToken(f.doc.Attr(link, "rel"), "next"):
	case isLong:
		found |= declaredPost
	default:
		found |= declared
	}
	switch {
	case isLong:
	case strings.Contains(classes, "next") && !strings.Contains(classes, "prev"), strings.Contains(f.names(link), "next") && !strings.Contains(f.names(link), "prev"):
		found |= classNext
	case text == "" && strings.Contains(classes, "right"):
		found |= arrow
	}
	return found
}

// surroundings says whether the link is in a pager, or in something else that has a "next".
func (f *finder) surroundings(link tree.ID) (found signs) {
	for n, levels := link, 0; n > tree.Root && levels < 5 && f.doc.LocalName(n) != "body"; n, levels = f.doc.Parent(n), levels+1 {
		switch names := f.names(n) + strings.ToLower(f.doc.Attr(n, "aria-label")); {
		case containsAny(names, "pagin", "pager", "paging", "pagenav", "page-nav", "page_nav", "page-num", "pagelink", "page-link", "pages"):
			found = inPager
		case containsAny(names, "carousel", "slider", "slick", "swiper", "calendar", "datepicker"):
			return saysOther
		}
	}
	return found
}

// names returns the start of an element's class and id, in lower case.
func (f *finder) names(n tree.ID) string {
	const longest = 200 // an ancestor's are read for each link in it
	class, id := f.doc.Attr(n, "class"), f.doc.Attr(n, "id")
	return strings.ToLower(class[:min(len(class), longest)] + " " + id[:min(len(id), longest)])
}

// note adds signs to the URL of href, if that can be another page of this site.
func (f *finder) note(href string, found signs) {
	link := f.otherPage(href)
	if link == "" {
		return
	}
	if _, known := f.signs[link]; !known {
		f.urls = append(f.urls, link)
	}
	f.signs[link] |= found
}

// otherPage returns href as an absolute URL with no fragment, or "" if it is not another page of the site.
func (f *finder) otherPage(href string) string {
	if href = strings.TrimSpace(href); href == "" || href[0] == '#' {
		return ""
	}
	link, err := f.resolve(href)
	if err != nil {
		return ""
	}
	link, _, _ = strings.Cut(link, "#")
	to, err := url.Parse(link)
	if err != nil || to.Scheme != "http" && to.Scheme != "https" || siteOf(to) != siteOf(f.page) || to.RequestURI() == f.page.RequestURI() {
		return ""
	}
	return link
}

func siteOf(u *url.URL) string { return strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.") }

func hasToken(list, token string) bool {
	for each := range strings.FieldsSeq(list) {
		if strings.EqualFold(each, token) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
