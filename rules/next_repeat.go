package rules

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// Past the end of a list, many sites show its last page again, or its first. This file
// tells such a page, even if it has new tokens in its markup.

// A pageMark has two digests of a page's rows: of their markup, and of what tells them
// apart for a reader. The second is zero if nothing does.
type pageMark [2]uint64

// marksKept is how many of a list's first pages are remembered, and how many of its latest.
const marksKept = 3

func (bag *requestData) remember(mark pageMark) {
	bag.Read, bag.Previous = append(slices.Clone(bag.Read), mark), 0
	if len(bag.Read) > 2*marksKept {
		bag.Read = slices.Delete(bag.Read, marksKept, marksKept+1)
	}
}

// A repeat says how a page is like an earlier one.
type repeat struct{ isExact, isOfPrevious bool }

func (bag *requestData) repeatedBy(mark pageMark) *repeat {
	if bag.Previous != 0 && bag.Previous == mark[0] {
		return &repeat{isExact: true, isOfPrevious: true}
	}
	for i, earlier := range slices.Backward(bag.Read) {
		if earlier[0] == mark[0] || earlier[1] == mark[1] && mark[1] != 0 {
			return &repeat{isExact: earlier[0] == mark[0], isOfPrevious: i == len(bag.Read)-1}
		}
	}
	return nil
}

// noteRow keeps the values that item got from its match, for the page's mark.
func (pg *page) noteRow(doc *document, item *skitter.Record) {
	if pg.next == nil {
		return
	}
	var row []byte
	for _, f := range pg.fields {
		key := f.Chain.Source().Key
		if value, _ := item.Get(f.Name); readsMatch(f) && key != field.KeyValue && key != keyHeader && !field.IsMissing(value) {
			row = append(append(row, field.JSON(value)...), 0)
		}
	}
	doc.rows = append(doc.rows, string(row))
}

// markOf reports false for a page without rows. Those of a page without each are the
// items and links that it gave.
func (nx *next) markOf(p *skitter.Page, doc *document, matches field.Value) (mark pageMark, hasRows bool) {
	rows, markup := doc.rows, []string(nil)
	if nx.page.each == nil && doc.format != "csv" {
		out := p.Output()
		for _, r := range out.Requests {
			rows = append(rows, r.URL+" "+string(r.Body))
		}
		if len(doc.rows) == 0 { // else it has them already
			rows = append(rows, encodedItems(out.Items)...)
		}
		if len(rows) == 0 {
			return mark, false
		}
		markup, matches = []string{p.Text()}, field.Match(doc.Parsed(""))
	} else {
		for match := range matches.All() {
			markup = append(markup, match.Selection().Get())
		}
	}
	// Two real pages of one row may well give the same item. Only a counted list can find
	// that out, by going back.
	if !allDiffer(rows) || len(rows) == 1 && !nx.counts {
		shown := viewsOf(matches)
		rows = slices.Concat(shown, rows)
		if !allDiffer(shown) {
			rows = nil
		}
	}
	// A site that sorts ties at random repeats a page in another order.
	return pageMark{digest(markup), digest(slices.Sorted(slices.Values(rows)))}, len(markup) > 0
}

// giveFirstPageOnce is for a list that pages by follow. Its pager often leads back to the first
// page under another URL, such as ?page=1, and the items are then taken back.
func giveFirstPageOnce(p *skitter.Page, bag requestData) error {
	out, first := p.Output(), bag.FirstItems
	switch {
	case len(out.Items) < 2: // two real pages of one row may well give the same item
	case first == pageMark{}:
		if rows := encodedItems(out.Items); allDiffer(rows) {
			first = pageMark{digest(rows[:1]), digest(rows)}
		}
	case first[0] == digest(encodedItems(out.Items[:1])) && first[1] == digest(encodedItems(out.Items)):
		notes := p.MatchNotes()
		out.Items, notes.Confirmed, notes.Readings, notes.Misses = nil, true, nil, nil
	}
	if first == (pageMark{}) {
		return nil
	}
	var plain, marked []byte // most links have the same data, which is then encoded once
	for _, r := range out.Requests {
		if r.CallbackName != p.Request.CallbackName {
			continue
		}
		if marked == nil || !bytes.Equal(r.Data, plain) {
			later, err := unpack(r)
			if err != nil {
				return err
			}
			later.FirstItems = first
			plain, marked = r.Data, field.JSON(later)
		}
		r.Data = marked
	}
	return nil
}

func encodedItems(items []any) (rows []string) {
	for _, item := range items {
		rows = append(rows, string(field.JSON(item)))
	}
	return rows
}

// viewsOf returns what a reader gets from each match: its text, links and pictures.
func viewsOf(matches field.Value) (views []string) {
	for match := range matches.All() {
		view := []string{match.Text()}
		if s := match.Selection(); s.Kind() == selector.KindElement || s.Kind() == selector.KindDocument {
			view = append(view, s.XPath("descendant-or-self::*/@href | descendant-or-self::*/@src", selector.OnNoMatch(nil)).GetAll()...)
		}
		views = append(views, strings.Join(view, "\x00"))
	}
	return views
}

// allDiffer reports whether there are rows, and none is empty or like another.
func allDiffer(rows []string) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(rows)))
	return len(rows) > 0 && len(sorted) == len(rows) && sorted[0] != ""
}

// digest is zero for no rows. Jobs store digests.
func digest(rows []string) uint64 {
	if len(rows) == 0 {
		return 0
	}
	sum := fnv.New64a()
	for _, row := range rows {
		_, _ = sum.Write(append([]byte(row), 0)) // a hash never fails
	}
	return sum.Sum64()
}
