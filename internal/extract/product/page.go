package product

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/extract/convert"
)

// A page is the text that a reader sees, piece by piece.
type page struct {
	doc    *tree.Document
	url    *url.URL
	hints  convert.Hints
	meta   map[string]string // by property or name, in lower case
	pieces []piece
	inputs []tree.ID
	images []tree.ID
	sent   map[string]bool // the values of inputs, and the parts of the URL

	headTitle string
	title     int // the index of the piece where the product's name begins, or -1
	titleText string
}

// A piece is a text node, or the label of a button.
type piece struct {
	node tree.ID
	text string
	around
}

// around is what the elements around a node make of it.
type around struct {
	hidden, struck bool
	// The nearest element of each kind, or 0.
	heading, link, button, aside tree.ID
}

func readPage(root tree.Node, address *url.URL) *page {
	d := root.Doc
	p := &page{doc: d, url: address, meta: map[string]string{}, sent: map[string]bool{}, title: -1}
	p.hints = convert.Hints{Language: d.Attr(root.ID, "lang"), Host: address.Hostname()}
	for _, part := range p.urlParts() {
		p.sent[part] = true
	}
	type element struct {
		end tree.ID
		around
	}
	open := []element{{end: d.End(root.ID)}}
	for n := root.ID; n < d.End(root.ID); n++ {
		for open[len(open)-1].end <= n {
			open = open[:len(open)-1]
		}
		in := open[len(open)-1].around
		if d.Kind(n) == tree.TextNode {
			p.add(n, d.Data(n), in)
		}
		if d.Kind(n) != tree.ElementNode {
			continue
		}
		switch name := d.LocalName(n); name {
		case "title":
			p.headTitle = cmp.Or(p.headTitle, d.Text(n))
			n = d.End(n) - 1
		case "script", "style", "template", "noscript", "svg", "select", "textarea":
			n = d.End(n) - 1
		case "meta":
			key := strings.ToLower(cmp.Or(d.Attr(n, "property"), d.Attr(n, "name")))
			p.meta[key] = cmp.Or(p.meta[key], strings.TrimSpace(d.Attr(n, "content")))
		case "img":
			if in.aside == 0 && !in.hidden {
				p.images = append(p.images, n)
			}
		case "input":
			p.inputs, p.sent[d.Attr(n, "value")] = append(p.inputs, n), true
			if kind := d.Attr(n, "type"); kind == "submit" || kind == "button" {
				p.add(n, d.Attr(n, "value"), p.enter(n, "button", in))
			}
		default:
			open = append(open, element{d.End(n), p.enter(n, name, in)})
		}
	}
	const longestTitle = 1000 // each piece is searched for in these
	p.headTitle, p.meta["og:title"] = fmt.Sprintf("%.*s", longestTitle, p.headTitle), fmt.Sprintf("%.*s", longestTitle, p.meta["og:title"])
	return p
}

func (p *page) add(n tree.ID, text string, in around) {
	if text = strings.TrimSpace(text); text != "" {
		p.pieces = append(p.pieces, piece{n, text, in})
	}
}

// enter returns what surrounds the content of element n.
func (p *page) enter(n tree.ID, name string, in around) around {
	switch name {
	case "h1":
		in.heading = n
	case "a":
		if href := p.doc.Attr(n, "href"); len(href) > 1 && href[0] != '#' && !strings.HasPrefix(href, "javascript:") {
			in.link = n
		} else {
			in.button = n
		}
	case "button":
		in.button = n
	case "del", "s", "strike":
		in.struck = true
	case "nav", "header", "footer":
		in.aside = n
	case "html", "body":
		return in
	}
	style := strings.ReplaceAll(p.doc.Attr(n, "style"), " ", "")
	words := p.classWords(n)
	in.struck = in.struck || strings.Contains(style, "line-through") || words&struckClass != 0
	in.hidden = in.hidden || strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") ||
		words&hiddenClass != 0 || p.has(n, "hidden")
	if words&asideClass != 0 {
		in.aside = n
	}
	return in
}

func (p *page) has(n tree.ID, attribute string) bool {
	name, known := p.doc.Lookup(attribute)
	return known && p.doc.FindAttr(n, name) != tree.NoAttr
}

// holdsTitle reports whether the product's name is inside element n.
func (p *page) holdsTitle(n tree.ID) bool {
	return p.title >= 0 && n <= p.pieces[p.title].node && p.pieces[p.title].node < p.doc.End(n)
}

// isAside reports whether a piece is in a menu, the basket or a list of other products.
func (p *page) isAside(at piece) bool { return at.aside != 0 && !p.holdsTitle(at.aside) }

// findTitle finds the product's name on the page: the <h1> that is most like the
// names that the page declares, or else a text that is one of them.
func (p *page) findTitle(declared string) {
	names := wordSet(declared + " " + p.meta["og:title"] + " " + p.headTitle)
	best := 0.0
	for i, at := range p.pieces {
		text, score := at.text, 0.0
		switch {
		case at.heading != 0 && (i == 0 || p.pieces[i-1].heading != at.heading):
			text = p.textFrom(i, at.heading)
			score = 0.1 + overlap(text, names)*min(float64(len(text))/10, 1)
		case at.link == 0 && len(text) > 10 && len(text) < 300 && best < 0.6:
			if text == declared || strings.Contains(p.meta["og:title"], text) && 2*len(text) > len(p.meta["og:title"]) ||
				strings.Contains(p.headTitle, text) && 3*len(text) > len(p.headTitle) {
				score = 0.6
			}
		}
		if at.hidden || at.link != 0 {
			score *= 0.7
		}
		if score > best {
			best, p.title, p.titleText = score, i, text
		}
	}
}

// textFrom joins the pieces from i on that are inside element n.
func (p *page) textFrom(i int, n tree.ID) string {
	const most = 12
	var words []string
	for _, at := range p.pieces[i:min(i+most, len(p.pieces))] {
		if at.node < p.doc.End(n) && at.button == p.pieces[i].button && (!at.hidden || p.pieces[i].hidden) {
			words = append(words, strings.Fields(at.text)...)
		}
	}
	return strings.Join(words, " ")
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) })
}

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range wordsOf(text) {
		set[word] = true
	}
	return set
}

// overlap returns the share of text's words that are in set.
func overlap(text string, set map[string]bool) float64 {
	words, shared := wordsOf(text), 0.0
	for _, word := range words {
		if set[word] {
			shared++
		}
	}
	return shared / float64(max(len(words), 1))
}

// image returns the first picture whose description is the product's name.
func (p *page) image() string {
	name := wordSet(p.titleText)
	for _, n := range p.images {
		if alt := p.doc.Attr(n, "alt"); 2*len(alt) > len(p.titleText) && overlap(alt, name) > 0.7 {
			if src := convert.ImageURL(func(attribute string) string { return p.doc.Attr(n, attribute) }); src != "" {
				return src
			}
		}
	}
	return ""
}
