package skitter

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/schema"
	"github.com/skitter/skitter/selector"
)

// Schema returns the schema.org values at a path such as "Product.offers.price", as JSON.
// The page may have them as JSON-LD, microdata or RDFa.
func (r *Response) Schema(path string) (selector.Selection, error) {
	compiled, err := schema.Compile(path)
	if err != nil {
		return selector.Selection{}, err
	}
	return r.fieldEnv().Schema().Select(compiled, selector.Selection{})
}

// Price reads the first match as an amount of money in any country's notation, with its
// exact digits. The locale, such as "de", settles what the text and the page leave open;
// it may be empty. Here and in the methods below, a match that is absent or blank gives
// the zero value.
func (r *Response) Price(match selector.Selection, locale string) (json.Number, error) {
	found, err := r.convert(match, "price", locale)
	return json.Number(found.Text()), err
}

// Currency returns the ISO 4217 code of the currency in the first match.
func (r *Response) Currency(match selector.Selection, locale string) (string, error) {
	found, err := r.convert(match, "currency", locale)
	return found.Text(), err
}

// Date reads the first match as a date or time, in any major language. A phrase such as
// "3 days ago" counts from the response's Date header.
func (r *Response) Date(match selector.Selection, locale string) (time.Time, error) {
	found, err := r.convert(match, "date", locale)
	return found.Time(), err
}

// Link returns the absolute URL of the first match: its href, the picture that an image
// shows once it has loaded, or else its text.
func (r *Response) Link(match selector.Selection) (string, error) {
	found, err := r.convert(match, "url", "")
	return found.Text(), err
}

// Pairs returns a JSON object of the terms and values in the first match, which is a
// <dl> or a table of two columns.
func (r *Response) Pairs(match selector.Selection) (selector.Selection, error) {
	found, err := r.convert(match, "pairs", "")
	if found.IsNull() {
		return selector.Selection{}, err
	}
	return found.Selection(), err
}

// Table returns the rows of the first match, each as a JSON object of its cells' text by
// heading, with rowspan and colspan filled in.
func (r *Response) Table(match selector.Selection) (selector.Selection, error) {
	found, err := r.convert(match, "table", "")
	return found.Selection().Children(), err
}

func (r *Response) convert(match selector.Selection, typeName, locale string) (field.Value, error) {
	if err := cmp.Or(match.Err(), convert.CheckLocale(locale)); err != nil {
		return field.Value{}, err
	}
	step := field.TypeNamed(typeName).Step(field.Options{Locale: locale})
	return field.NewChain([]field.Step{step}, false, false).Eval(r.fieldEnv(), field.Match(match))
}
