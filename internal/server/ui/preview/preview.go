// Package preview shows a scraped page in the editor, and finds selectors for what is
// clicked there.
//
// The browser never gets the site's markup. It gets a copy written from the tree that
// selectors see, with no script and no URL but data: ones, under a [Policy] that would
// stop both if the copy did not.
package preview

import (
	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// Policy is the Content-Security-Policy of a copy. The copy keeps the server's origin
// so that the editor can listen to clicks in it, which is safe while it runs no script.
const Policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'self'; sandbox allow-same-origin"

const maxPage = 5 << 20

// A Page is a response, as far as a preview needs it.
type Page struct {
	URL      string
	Format   string // as [skitter.Response.Format] has it
	Text     string
	Rendered bool
	Assets   map[string]string // a style sheet's text or an image's data: URL, by its reference as the page spells it

	response *skitter.Response // only in the process that fetched it
}

// Of returns nil if the response is too large to show.
func Of(r *skitter.Response) *Page {
	if len(r.Body) > maxPage {
		return nil
	}
	return &Page{URL: weburl.Redacted(r.URL), Format: r.Format(), Text: r.Text(), Rendered: r.Rendered, response: r}
}

func (p *Page) root() selector.Selection {
	switch {
	case p.Format == "json":
		return selector.ParseJSON(p.Text)
	case p.Format == "xml":
		return selector.ParseXML(p.Text, selector.LooseNamespaces())
	case p.Rendered:
		return selector.ParseHTML(p.Text, selector.Scripting())
	}
	return selector.ParseHTML(p.Text)
}

// elements are numbered by their place in this list, which is in document order.
func elements(root selector.Selection) selector.Selection { return root.XPath("//*") }

// A numberer gives the numbers of elements that it is asked about in document order.
type numberer struct {
	all  selector.Selection
	next int
}

func (n *numberer) number(element selector.Selection) int {
	for i := n.next; i < n.all.Len(); i++ {
		if n.all.At(i).Index(element) == 0 {
			n.next = i + 1
			return i
		}
	}
	return -1
}
