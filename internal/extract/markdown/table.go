package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/base/tree"
)

const (
	// maxRepeated is the length in bytes of the longest cell that is repeated wherever it spans.
	maxRepeated = 200
	// maxSpread is how many times its number of cells a table may cover, through spans.
	maxSpread = 16
	// maxCellText is the length in bytes past which a cell is taken for a part of the page's layout.
	maxCellText = 3000
)

// table writes a table of data as a table. One that only lays out the page, or
// holds what a Markdown table cannot, gives its cells as blocks.
func (c *converter) table(id tree.ID) {
	grid, ok := c.grid(id)
	if !ok {
		c.children(id)
		return
	}
	if first := c.firstElement(id); first != tree.None && c.doc.LocalName(first) == "caption" && !c.skips(first) {
		c.node(first)
	}
	rows := c.cellTexts(grid)
	width, headings := 0, 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	for headings < len(grid)-1 && c.isHeadingRow(grid[headings]) {
		headings++
	}
	var text strings.Builder
	writeRow := func(cells []string) { text.WriteString("\n| " + strings.Join(cells, " | ") + " |") }
	writeRow(joinHeadings(rows[:headings], width))
	writeRow(slices.Repeat([]string{"---"}, width))
	for _, row := range rows[headings:] {
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			writeRow(row)
		}
	}
	c.out.add(text.String()[1:])
}

func (c *converter) firstElement(parent tree.ID) tree.ID {
	for id := parent + 1; id < c.doc.End(parent); id = c.doc.End(id) {
		if c.doc.Kind(id) == tree.ElementNode {
			return id
		}
	}
	return tree.None
}

// rowsOf returns the cells of each row, unless the table is no table of data.
func (c *converter) rowsOf(table tree.ID) (rows [][]tree.ID, ok bool) {
	cellText := 0
	for id := table + 1; id < c.doc.End(table); id++ {
		switch name := c.doc.LocalName(id); {
		case c.Skip(id) && name != "td" && name != "th" || tree.IsUnread(name): // a cell keeps its place
			id = c.doc.End(id) - 1
		case name == "table" || c.isLineNumber(id):
			return nil, false
		case name == "tr":
			rows = append(rows, nil)
		case (name == "td" || name == "th") && len(rows) > 0:
			rows[len(rows)-1], cellText = append(rows[len(rows)-1], id), 0
		case c.doc.Kind(id) == tree.TextNode:
			cellText += len(strings.TrimSpace(c.doc.Data(id)))
			if cellText > maxCellText {
				return nil, false
			}
		}
	}
	wide := slices.ContainsFunc(rows, func(row []tree.ID) bool { return len(row) > 1 })
	return rows, len(rows) > 1 && wide && c.doc.Attr(table, "role") != "presentation"
}

// grid returns the cell that covers each position, or 0 where none does.
func (c *converter) grid(table tree.ID) (grid [][]tree.ID, ok bool) {
	rows, ok := c.rowsOf(table)
	if !ok {
		return nil, false
	}
	room, width := 0, 0
	for _, row := range rows {
		room, width = room+maxSpread*len(row), max(width, len(row))
	}
	grid = make([][]tree.ID, len(rows))
	for y, row := range rows {
		x := 0
		for _, cell := range row {
			for x < len(grid[y]) && grid[y][x] != 0 {
				x++
			}
			across, down := c.span(cell, "colspan", width), c.span(cell, "rowspan", len(rows)-y)
			for below := y; below < y+down; below++ {
				missing := max(x+across-len(grid[below]), 0)
				room -= max(missing, across)
				if room < 0 {
					return nil, false
				}
				grid[below] = append(grid[below], make([]tree.ID, missing)...)
				for i := range across {
					grid[below][x+i] = cell
				}
			}
		}
	}
	return grid, true
}

// span returns a cell's colspan or rowspan, up to most. A rowspan of 0 reaches the last row.
func (c *converter) span(cell tree.ID, attr string, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(c.doc.Attr(cell, attr)))
	if err == nil && n == 0 && attr == "rowspan" {
		return most
	}
	if attr == "colspan" && n <= maxSpread { // rows of wide cells may have few of them
		most = maxSpread
	}
	return min(max(n, 1), most)
}

// cellTexts converts each cell once. Markdown has no spans, so a cell is repeated in all that it covers.
func (c *converter) cellTexts(grid [][]tree.ID) [][]string {
	repeats := map[tree.ID]string{0: ""}
	rows := make([][]string, len(grid))
	for y, row := range grid {
		rows[y] = make([]string, len(row))
		for x, cell := range row {
			text, seen := repeats[cell]
			if !seen && !c.Skip(cell) {
				text = strings.ReplaceAll(c.oneLine(cell, "<br>"), "|", `\|`)
				if repeats[cell] = text; len(text) > maxRepeated {
					repeats[cell] = ""
				}
			}
			rows[y][x] = text
		}
	}
	return rows
}

func (c *converter) isHeadingRow(row []tree.ID) bool {
	headings := 0
	for _, cell := range row {
		switch {
		case cell == 0:
		case c.doc.LocalName(cell) == "th" || c.doc.LocalName(c.doc.Parent(c.doc.Parent(cell))) == "thead":
			headings++
		case c.doc.End(cell) > cell+1: // an empty corner may be either
			return false
		}
	}
	return headings > 0
}

// joinHeadings makes the one row of headings that Markdown has: "2024" over "Q1" gives "2024 Q1".
func joinHeadings(rows [][]string, width int) []string {
	parts := make([][]string, width)
	for _, row := range rows {
		for x, text := range row {
			if text != "" {
				parts[x] = append(parts[x], text)
			}
		}
	}
	joined := make([]string, width)
	for x := range joined {
		joined[x] = strings.Join(slices.Compact(parts[x]), " ")
	}
	return joined
}
