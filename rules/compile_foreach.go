package rules

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/web/weburl"
)

// startForEach reads one of start_urls that has for_each. Its request is the one that the
// file wrote, with the gaps empty and without a URL if a row gives the host.
func (c *compiler) startForEach(n *node, o object) (request, *forEach) {
	c.anyData = true
	each := &forEach{at: o["for_each"], name: "for_each", draft: c.draft(o)}
	if o["url"] == nil {
		c.refuse(n, "this needs a url")
		return request{}, each
	}
	c.checkHostIsPublic(o["url"])
	var known bool
	each.url, known = c.template(o["url"], c.inRequestURL)
	each.gaps = append(each.url.gaps(o["url"]), each.draft.gaps...)
	c.refuseGaps(each.gaps, fromData)
	each.byHeaders = slices.ContainsFunc(each.draft.headers, func(h param) bool { return h.value.gaps(nil) != nil })
	c.readRows(each)

	blank, _ := each.draft.fill(each.url.text(gapValues{}), gapValues{}) // a bad header is refused already
	switch {
	case !known:
	case each.url.namesHost() || strings.HasPrefix(o["url"].Text, "/"):
		blank.URL = c.absolute(o["url"], blank.URL)
		if blank.hasTokens() {
			blank.SecretsFor = weburl.Origin(blank.URL)
		}
		return blank, each
	case blank.hasTokens():
		c.refuse(o["url"], "a row cannot choose the host that a secret goes to; begin the url with https:// and the host")
	default:
		c.rowsChooseDomains = true
	}
	return request{}, each
}

func (c *compiler) readRows(each *forEach) {
	n := each.at
	var needed []string
	for _, g := range each.gaps {
		_, name := g.split()
		needed = append(needed, name)
	}
	switch n.Kind {
	case yamltree.List:
		list, _ := c.literal(n, c.publicText).([]any)
		each.rows = rowsOf(slices.Values(list))
	case yamltree.Map:
		q := c.query(c.object(n, forEachShape), input{})
		if q == nil {
			c.refuse(n, "for_each is a file's name, a list, or {expr: …}")
			return
		}
		each.rows = rowsFrom(q)
	default:
		name, known := c.publicText(n)
		if !known {
			return
		}
		path, allowed := c.namedFile(n, name)
		if !allowed {
			return
		}
		each.name = name
		each.rows = rowFile{path: path, needed: needed, mayBePlain: len(needed) == 0 || slices.Contains(needed, table.PlainColumn), names: append(dataNamesIn(c.root), needed...)}.rows
	}
	if c.values != nil || n.Kind == yamltree.List {
		c.checkFirstRows(each, needed)
	}
}

// rowsChecked is how many rows may lack a cell that the request needs, before that is
// taken for a misspelling.
const rowsChecked = 100

// checkFirstRows refuses before the first request what would fail every row.
func (c *compiler) checkFirstRows(each *forEach, needed []string) {
	var names []string
	read := 0
	for row, err := range each.rows {
		if _, isOfRow := errors.AsType[*table.RowError](err); err != nil && !isOfRow {
			c.refuse(each.at, "%s: %v", each.name, err)
			return
		}
		if err == nil {
			for name := range row.data.All() {
				names = append(names, name)
			}
		}
		read++
		if read == rowsChecked {
			break
		}
	}
	if read == 0 && each.at.Kind == yamltree.Scalar {
		c.refuse(each.at, "%s has no rows; a table needs a header that names its columns, and a row for each request", each.name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for i, name := range needed {
		if len(names) > 0 && !slices.Contains(names, name) {
			c.refuse(each.gaps[i].at, "the rows of %s have no %q%s", each.name, name, choices(name, names))
		}
	}
}

var dataName = regexp.MustCompile(`\bdata(?:(?:\[|\.get\()["']([^"']+)["']|\.([\pL\pN_]+))`)

// dataNamesIn returns each NAME of a data.NAME, data["NAME"] or data.get("NAME") below n.
func dataNamesIn(n *node) (names []string) {
	for _, match := range dataName.FindAllStringSubmatch(n.Text, -1) {
		names = append(names, match[1]+match[2])
	}
	for _, item := range n.Items {
		names = append(names, dataNamesIn(item)...)
	}
	for _, pair := range n.Pairs {
		names = append(names, dataNamesIn(pair.Value)...)
	}
	return slices.Compact(names)
}
