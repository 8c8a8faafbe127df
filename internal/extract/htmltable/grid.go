package htmltable

import (
	"errors"
	"slices"
	"strings"

	"github.com/skitter/skitter/selector"
)

const (
	maxColspan = 1000 // as in HTML
	// A grid may have this many places, and placesPerCell more for each cell that was written.
	basePlaces    = 1_000_000
	placesPerCell = 4
)

var errTooManyPlaces = errors.New("the table's spans and short rows make over a million more cells than it has")

// A grid lays out cells as HTML's table model does.
type grid struct {
	rows   []Row
	width  int
	places int // that may still be filled
}

// readGrid returns the rows of a table in the order shown, all of one width.
func readGrid(table selector.Selection) ([]Row, error) {
	g := grid{places: basePlaces}
	for _, name := range []string{"thead", "tbody", "tfoot"} {
		for group := range table.Children().All() {
			if group.Name() == name && !g.addGroup(group) {
				return nil, errTooManyPlaces
			}
		}
	}
	if !g.addGroup(table) { // XML has rows straight in the table
		return nil, errTooManyPlaces
	}
	for i, r := range g.rows {
		g.places -= g.width - len(r.Cells)
		if g.places < 0 {
			return nil, errTooManyPlaces
		}
		g.rows[i].Cells = append(g.rows[i].Cells, make([]selector.Selection, g.width-len(r.Cells))...)
	}
	// A span such as colspan=100 for "all" makes columns in which no cell begins.
	for g.width > 1 && !slices.ContainsFunc(g.rows, func(r Row) bool { return r.begins(g.width - 1) }) {
		g.width--
	}
	for i := range g.rows {
		g.rows[i].Cells = g.rows[i].Cells[:g.width]
	}
	return g.rows, nil
}

func (r Row) begins(column int) bool {
	return r.Cells[column].Len() > 0 && !same(r.Cells[column], r.Cells[column-1])
}

// addGroup adds the rows of a <tbody> or its like, past whose end no cell spans.
func (g *grid) addGroup(group selector.Selection) (fits bool) {
	first := len(g.rows)
	for element := range group.Children().All() {
		if element.Name() == "tr" {
			g.rows = append(g.rows, Row{Element: element, inHead: group.Name() == "thead"})
		}
	}
	for y := first; y < len(g.rows); y++ {
		x := 0
		for cell := range g.rows[y].Element.Children().All() {
			if name := cell.Name(); name != "td" && name != "th" {
				continue
			}
			for taken := g.rows[y].Cells; x < len(taken) && taken[x].Len() > 0; {
				x++
			}
			across, down := max(span(cell, "colspan", maxColspan), 1), span(cell, "rowspan", len(g.rows)-y)
			if down == 0 {
				down = len(g.rows) - y
			}
			g.places += placesPerCell
			for below := y; below < y+down; below++ {
				if !g.fill(&g.rows[below], cell, x, x+across) {
					return false
				}
			}
			x += across
		}
	}
	return true
}

func (g *grid) fill(r *Row, cell selector.Selection, from, to int) (fits bool) {
	added := max(to-len(r.Cells), 0)
	g.places -= max(added, to-from)
	if g.places < 0 {
		return false
	}
	r.Cells, g.width = append(r.Cells, make([]selector.Selection, added)...), max(g.width, to)
	for x := from; x < to; x++ {
		if r.Cells[x].Len() == 0 {
			r.Cells[x] = cell
		}
	}
	return true
}

// span reads the digits that an attribute begins with, as a browser does.
func span(cell selector.Selection, name string, most int) int {
	text, _ := cell.Attr(name)
	n, digits := 0, 0
	for _, c := range strings.TrimSpace(text) {
		if c < '0' || c > '9' {
			break
		}
		n, digits = min(10*n+int(c-'0'), most), digits+1
	}
	if digits == 0 {
		return 1
	}
	return n
}
