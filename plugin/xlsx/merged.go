package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A cell that is merged down several rows is stored only in the first, but applies to all.
// This file finds such cells itself, because excelize would load the whole sheet to list
// them, with a struct for every blank to the left of a formatted cell.

type mergedCell struct {
	column, lastRow int
	text            string
}

type mergedCells struct {
	byFirstRow map[int][]mergedCell
	open       map[int]mergedCell // by column
}

// fill gives a row what is merged into it from above. Rows must come in order.
func (m *mergedCells) fill(row int, cells []string) []string {
	for column, c := range m.open {
		if c.lastRow < row {
			delete(m.open, column)
			continue
		}
		cells = append(cells, make([]string, max(column+1-len(cells), 0))...)
		cells[column] = c.text
	}
	for _, c := range m.byFirstRow[row] {
		if c.column < len(cells) && cells[c.column] != "" {
			c.text = cells[c.column]
			m.open[c.column] = c
		}
	}
	return cells
}

func readMergedCells(file, sheet string) (*mergedCells, error) {
	book, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	part, err := sheetPart(book, sheet)
	if err != nil {
		return nil, err
	}
	m := &mergedCells{map[int][]mergedCell{}, map[int]mergedCell{}}
	return m, eachElement(book, part, "mergeCell", func(attributes map[string]string) {
		from, to, _ := strings.Cut(attributes["ref"], ":")
		column, first, err := excelize.CellNameToCoordinates(from)
		if _, last, _ := excelize.CellNameToCoordinates(to); err == nil && last > first {
			m.byFirstRow[first] = append(m.byFirstRow[first], mergedCell{column: column - 1, lastRow: last})
		}
	})
}

// sheetPart returns where in the archive a sheet is.
func sheetPart(book fs.FS, sheet string) (string, error) {
	workbook, err := relatedPart(book, "", func(link map[string]string) bool { return strings.HasSuffix(link["Type"], "/officeDocument") })
	if err != nil {
		return "", err
	}
	var id string
	err = eachElement(book, workbook, "sheet", func(attributes map[string]string) {
		if attributes["name"] == sheet {
			id = attributes["id"]
		}
	})
	part, linkErr := relatedPart(book, workbook, func(link map[string]string) bool { return link["Id"] == id })
	return part, cmp.Or(err, linkErr)
}

func relatedPart(book fs.FS, from string, wanted func(link map[string]string) bool) (part string, err error) {
	folder, name := path.Split(from)
	err = eachElement(book, folder+"_rels/"+name+".rels", "Relationship", func(link map[string]string) {
		if !wanted(link) {
			return
		}
		var absolute bool
		part, absolute = strings.CutPrefix(link["Target"], "/")
		if !absolute {
			part = path.Join(folder, part)
		}
	})
	return part, err
}

func eachElement(book fs.FS, part, name string, visit func(attributes map[string]string)) error {
	f, err := book.Open(part)
	if err != nil {
		return err
	}
	defer f.Close()
	decoder := xml.NewDecoder(f)
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == name {
			attributes := map[string]string{}
			for _, a := range element.Attr {
				attributes[a.Name.Local] = a.Value
			}
			visit(attributes)
		}
	}
}
