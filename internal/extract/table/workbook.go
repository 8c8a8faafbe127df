package table

import (
	"cmp"
	"slices"
	"strings"
)

// SheetSample is how many rows with text [ChooseSheet] needs from each sheet.
const SheetSample = sampleSize

// IsNote reports whether a column's name marks it as a note for people.
func IsNote(column string) bool {
	key := Key(column)
	return strings.HasPrefix(key, "#") || slices.Contains([]string{"note", "notes", "comment", "comments", "remark", "remarks"}, key)
}

// ChooseSheet returns the index of the sheet that holds the table, given the first
// rows of each. The first sheet with a plain header wins, so a cover sheet is passed
// over and a later copy of the table is not taken. Failing that, the header with the
// most expected names wins, and of those the one with the fewest other cells.
func ChooseSheet(sheets [][][]string, expect []string) int {
	best, bestNames, bestOthers := 0, 0, 0
	for i, rows := range sheets {
		for at, cells := range rows[:max(len(rows)-1, 0)] { // a header has a row below it
			names, others := countNames(cells, expect), 0
			for _, cell := range cells {
				if hasText(cell) && !IsNote(cell) && countNames([]string{cell}, expect) == 0 {
					others++
				}
			}
			// A single name under a title may be a cover's heading, such as "Source".
			if others == 0 && (names > 1 || names == 1 && at == 0) {
				return i
			}
			if names > 0 && cmp.Or(cmp.Compare(names, bestNames), cmp.Compare(bestOthers, others)) > 0 {
				best, bestNames, bestOthers = i, names, others
			}
		}
	}
	return best
}
