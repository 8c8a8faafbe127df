package skitter

import (
	"reflect"

	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/scan"
	"github.com/skitter/skitter/internal/extract/table"
	"github.com/skitter/skitter/selector"
)

// Scan fills the struct that target points to, by the tags of its fields:
//
//	css:"p.price", xpath:"//h1", schema:"Product.name", table:"#sizes" or header:"ETag"
//	then js:"stores", without:".advert", re:"(\\d+) left" and jsonpath:"$.id", in that order
//	column:"Year"    reads a cell, inside a row of a table
//	auto:"article.text" finds a value with no selector; see [Response.Article]
//	from:"page"      starts at the page, inside a nested struct
//	from:"url"       starts at the page's URL
//	format:"%d.%m.%Y" or format:"1.234,56", and locale:"de"
//	default:"0"      stands in for what is missing or does not convert
//	skitter:"required,html,key"
//	skitter:"price"  or another type of rule files: url, currency, date, pairs, table…
//
// A field takes its first match's text, or with html its markup; a slice takes
// every match. With url it takes the match's href or src, else its text, made absolute,
// as a [File] or an [Image] always does.
// Numbers, [encoding/json.Number], bool and [time.Time] are read as in rule
// spiders, and an [encoding.TextUnmarshaler] reads its own. A nested struct's
// queries start at its match. Any other type is decoded as JSON, if the tags give that.
//
// A field with no match, or a blank one, becomes its zero value or an empty
// slice, unless it is required. A field with no query is left alone, but for a
// struct that has queries inside: skitter:"-" leaves that alone too.
//
// The error names the field and the text: return it to fail the page, or pass it
// to [Page.Drop] to lose one item. A bad tag fails the callback either way.
func (r *Response) Scan(target any) error { return r.scanned(scanner.Whole(r.fieldEnv(), target)) }

// ScanFrom is [Response.Scan] with queries that start at the first of matches. If
// target points to a slice, each match fills one of its elements.
func (r *Response) ScanFrom(matches selector.Selection, target any) error {
	return r.scanned(scanner.From(r.fieldEnv(), matches, target))
}

// Scan is [Response.Scan] for fields tagged as in column:"Unit price".
func (r Row) Scan(target any) error {
	env := r.from.fieldEnv()
	env.Row = rowCells(r)
	if err := r.from.scanned(scanner.Whole(env, target)); err != nil {
		return &table.RowError{Line: r.Line(), Err: err}
	}
	return nil
}

var scanner = scan.Scanner{Implied: map[reflect.Type]string{reflect.TypeFor[File](): "url", reflect.TypeFor[Image](): "url"}}

func (r *Response) fieldEnv() *field.Env {
	env := &field.Env{Document: scannedBody{r}, URL: r.URL, Header: r.Header, Memo: &r.read().memo, Meter: r.readersMeter()}
	if r.reader != nil {
		env.Notes = r.reader.noted()
	}
	return env
}

// scanned fails the callback for a mistake in the struct, even if the caller drops the error.
func (r *Response) scanned(err error) error {
	if field.IsMistake(err) {
		r.reportError(err)
	}
	return err
}

// scannedBody is a response as a [field.Document].
type scannedBody struct{ *Response }

func (b scannedBody) Parsed(language field.Language) selector.Selection {
	if language == field.JSONPath || language == "" && b.Format() == "json" {
		return b.read().json()
	}
	return b.Root()
}

func (b scannedBody) Auto() *auto.Page { return b.read().auto() }

// rowCells is a row as a [field.Row].
type rowCells Row

func (r rowCells) Cell(column string) (selector.Selection, error) {
	text, err := Row(r).cell(column)
	return selector.Text(text), err
}
