package xlsx

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/internal/feed"
)

// maxUnzipped limits a workbook that is read.
const maxUnzipped = 256 << 20

func readRows(_ context.Context, from feed.RowSource, add func([]string) error) error {
	info, err := os.Stat(from.Path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return feed.Refusef("%w", failure.Err)
	}
	if err != nil || info.Size() > maxUnzipped {
		return feed.Refusef("it is over %d MiB; split it", maxUnzipped>>20)
	}
	book, err := excelize.OpenFile(from.Path, excelize.Options{UnzipSizeLimit: maxUnzipped, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil && strings.HasPrefix(err.Error(), "unzip size exceeds") { // the library has no type for this error
		return feed.Refusef("it is over %d MiB once unzipped; split it", maxUnzipped>>20)
	}
	if err != nil {
		return feed.Refusef("cannot read it: %w; save it as an Excel workbook (.xlsx) without a password", err)
	}
	defer book.Close()
	sheet, err := chooseSheet(book, from.Expect)
	if err != nil {
		return err
	}
	if from.OnSheet != nil {
		from.OnSheet(sheet)
	}
	return readSheet(book, sheet, add)
}

// How much of a workbook is looked at for the table's header.
const (
	maxSheets         = 100
	maxSampledColumns = 1000
)

func chooseSheet(book *excelize.File, expect []string) (string, error) {
	var names []string
	var samples [][][]string
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible || len(names) == maxSheets {
			continue
		}
		var sample [][]string
		for row, err := range rowsWithText(book, sheet) {
			if err != nil || len(sample) == table.SheetSample { // an error is met again if this sheet is chosen
				break
			}
			sample = append(sample, slices.Clone(row.cells[:min(len(row.cells), maxSampledColumns)]))
		}
		names, samples = append(names, sheet), append(samples, sample)
	}
	if len(names) == 0 {
		return "", feed.Refusef("it has no visible sheet")
	}
	return names[table.ChooseSheet(samples, expect)], nil
}

func readSheet(book *excelize.File, sheet string, add func([]string) error) error {
	merged, err := readMergedCells(book.Path, sheet)
	if err != nil {
		return feed.Refusef("sheet %q: %w; save it again, or as CSV", sheet, err)
	}
	added := 0
	for row, err := range rowsWithText(book, sheet) {
		if err != nil {
			return feed.Refusef("sheet %q: %w", sheet, err)
		}
		for added++; added < row.number && err == nil; added++ {
			err = add(nil)
		}
		if err == nil {
			err = add(merged.fill(row.number, row.cells))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type sheetRow struct {
	number int // from 1
	cells  []string
}

// rowsWithText skips empty rows, of which formatting alone can make a million. The
// library gives a row either as shown or as stored, so the sheet is read twice in step.
func rowsWithText(book *excelize.File, sheet string) iter.Seq2[sheetRow, error] {
	return func(yield func(sheetRow, error) bool) {
		shown, err := book.Rows(sheet)
		if err != nil {
			yield(sheetRow{}, err)
			return
		}
		defer shown.Close()
		stored, err := book.Rows(sheet)
		if err != nil {
			yield(sheetRow{}, err)
			return
		}
		defer stored.Close()
		for number := 1; shown.Next() && stored.Next(); number++ {
			cells, err := shown.Columns()
			values, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
			for i := range min(len(cells), len(values)) {
				cells[i] = cellText(cells[i], values[i])
			}
			err = cmp.Or(err, storedErr)
			if (err != nil || strings.Join(cells, "") != "") && (!yield(sheetRow{number, cells}, err) || err != nil) {
				return
			}
		}
		if err := shown.Error(); err != nil {
			yield(sheetRow{}, err)
		}
	}
}

var (
	scientific = regexp.MustCompile(`^-?\d+(\.\d+)?E[+-]?\d+$`)
	grouped    = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d+)?$`)
	whole      = regexp.MustCompile(`^-?\d+$`)
)

// cellText returns a cell as it is shown, so that a date or a code such as 00123 keeps
// its form. A long number is the exception: it gets all its digits and no separators,
// however a style or the General format would shorten or group them.
func cellText(shown, stored string) string {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || shown == stored { // text, or a number with no format
		return shown
	}
	switch plain := strings.TrimSpace(shown); {
	case grouped.MatchString(plain):
		return strings.ReplaceAll(plain, ",", "")
	case !scientific.MatchString(plain) && plain != strconv.FormatFloat(number, 'G', 10, 64):
		return shown
	case whole.MatchString(stored):
		return stored
	}
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64) // a spreadsheet has 15 digits
	return strconv.FormatFloat(number, 'f', -1, 64)
}
