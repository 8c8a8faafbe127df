package htmltable

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/plainjson"
	"github.com/skitter/skitter/selector"
)

// maxBytes bounds the JSON, into which spans and headings are copied many times.
const maxBytes = 64 << 20

// A writer builds JSON. Once it is over maxBytes it takes no more text.
type writer struct{ bytes.Buffer }

// text writes a string, or null for an empty one.
func (w *writer) text(text string) {
	if text == "" || w.Len() > maxBytes {
		w.WriteString("null")
		return
	}
	_ = plainjson.NewEncoder(w).Encode(text) // a string cannot fail
}

func (w *writer) list(open, end string, count int, element func(i int)) {
	w.WriteString(open)
	for i := 0; i < count && w.Len() <= maxBytes; i++ {
		if i > 0 {
			w.WriteByte(',')
		}
		element(i)
	}
	w.WriteString(end)
}

func (w *writer) object(names []string, value func(i int)) {
	w.list("{", "}", len(names), func(i int) {
		w.text(names[i])
		w.WriteByte(':')
		value(i)
	})
}

func (w *writer) value() (selector.Selection, error) {
	if w.Len() > maxBytes {
		return selector.Selection{}, errors.New("the table is over 64 MiB as JSON; read it a row at a time, with each")
	}
	return selector.ParseJSON(w.String()), nil
}

// Objects returns a JSON array with an object for each row: the text of each
// cell by its heading, or null for a cell with none.
func (t *Table) Objects() (selector.Selection, error) {
	var w writer
	w.list("[", "]", len(t.Rows), func(y int) {
		w.object(t.Headings, func(x int) { w.text(t.Rows[y].Cells[x].Text()) })
	})
	return w.value()
}

// pairs has the values of each term.
type pairs struct {
	terms  []string
	values map[string][]string
	count  int
}

func (p *pairs) add(term, value string) {
	if term = strings.TrimRight(term, ":： "); term == "" {
		return
	}
	if p.values[term] == nil {
		p.terms = append(p.terms, term)
	}
	p.values[term] = append(p.values[term], value)
	p.count++
}

// Pairs returns a JSON object of the terms and values in the <dl> elements, and
// the tables of two columns, at or below the first match. A term loses its last
// colon. One with several values has a list.
func Pairs(match selector.Selection) (selector.Selection, error) {
	lists := find(match.First(), "dl, table")
	if lists.Len() == 0 {
		return selector.Selection{}, errors.New("the match is not a <dl> or a <table>, and holds none")
	}
	p := pairs{values: map[string][]string{}}
	var outer selector.Selection
	for list := range lists.All() {
		if holds(outer, list) {
			continue
		}
		outer = list
		read := p.addTable
		if list.Name() == "dl" {
			read = p.addList
		}
		if err := read(list); err != nil {
			return selector.Selection{}, err
		}
	}
	var w writer
	w.object(p.terms, func(i int) {
		if values := p.values[p.terms[i]]; len(values) == 1 {
			w.text(values[0])
		} else {
			w.list("[", "]", len(values), func(i int) { w.text(values[i]) })
		}
	})
	return w.value()
}

func holds(outer, inner selector.Selection) bool {
	a, ok := outer.Node()
	b, _ := inner.Node()
	return ok && b.ID < a.Doc.End(a.ID)
}

func (p *pairs) addList(list selector.Selection) error {
	var terms []string
	var last selector.Selection
	for element := range find(list, "dt, dd").All() {
		if holds(last, element) {
			continue
		}
		switch text := element.Text(); {
		case element.Name() == "dd":
			for _, term := range terms {
				p.add(term, text)
			}
		case last.Name() == "dt":
			terms = append(terms, text)
		default:
			terms = []string{text}
		}
		if last = element; p.count > basePlaces {
			return errors.New("the list has over a million pairs")
		}
	}
	return nil
}

// addTable also reads pairs that stand side by side, as <th><td><th><td>.
func (p *pairs) addTable(table selector.Selection) error {
	rows, err := readGrid(table)
	if err != nil {
		return err
	}
	for _, r := range rows {
		cells := slices.CompactFunc(slices.DeleteFunc(slices.Clone(r.Cells), func(cell selector.Selection) bool {
			return cell.Len() == 0 || cell.Text() == ":"
		}), same)
		if len(cells) < 2 || r.isHeading() {
			continue
		}
		if len(cells)%2 != 0 || len(cells) > 2 && !isHeadingCell(cells[2]) && !strings.HasSuffix(cells[2].Text(), ":") {
			return fmt.Errorf("the table has a row of %d cells, which is no pair; read it with type: table", len(cells))
		}
		for pair := range slices.Chunk(cells, 2) {
			p.add(pair[0].Text(), pair[1].Text())
		}
	}
	return nil
}
