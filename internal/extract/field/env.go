package field

import (
	"iter"
	"net/http"

	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/extract/matchlog"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/selector"
)

// An Env is all that steps can see beside their input. There is one for each reading of
// a page. A new kind of step that needs more adds a member here.
type Env struct {
	Document Document
	URL      string
	Header   http.Header
	// Row is the row of a CSV file that is being scanned, or nil.
	Row Row

	// Item has the fields read so far, and ItemType is its type. Item is nil outside
	// an item, and in a Go struct.
	Item     Members
	ItemType string
	// Args are the spider's arguments, less the secret ones.
	Args map[string]string
	// Data is what the page's request carried for it, or nil.
	Data Members
	// Depth is the number of objects that enclose the field being read.
	Depth int

	// Memo may be shared by the Envs of one page. It is made on first use if it is nil.
	Memo *Memo

	Meter *outputlimit.Meter // or nil
	Notes *matchlog.Notes    // or nil

	markup selector.Selection // the root for CSS and XPath, once a step has asked for it
	// fromPage has what the chains that start at the page found, which is the same for every item.
	fromPage map[*Chain]result
}

type result struct {
	value Value
	err   error
}

// A Document is the body of a page.
type Document interface {
	// Format returns "html", "xml", "json" or "csv".
	Format() string
	// Text returns the whole body.
	Text() string
	// Parsed returns the root that a query in this language starts from. For no
	// language it goes by the page's format.
	Parsed(Language) selector.Selection
	// Resolve makes a link absolute.
	Resolve(href string) (string, error)
	// Auto returns what can be found with no selectors, which is the same Page each time.
	Auto() *auto.Page
}

// A Row is one row of a table.
type Row interface {
	// Cell returns the cell under a heading, or an error that names the headings.
	Cell(heading string) (selector.Selection, error)
}

// Members are the named values of an object, in order. A skitter.Record is one.
type Members interface {
	Get(name string) (any, bool)
	All() iter.Seq2[string, any]
}

// Nowhere returns an Env with an empty page, on which links stay as they are.
func Nowhere() *Env { return &Env{Document: emptyDocument{}} }

type emptyDocument struct{}

func (emptyDocument) Format() string { return "" }

func (emptyDocument) Text() string { return "" }

func (emptyDocument) Parsed(Language) selector.Selection { return selector.Selection{} }

func (emptyDocument) Auto() *auto.Page { return auto.Empty() }

func (emptyDocument) Resolve(href string) (string, error) { return href, nil }
