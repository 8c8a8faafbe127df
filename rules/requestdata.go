package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
)

// requestData is what a request carries to its page, in [skitter.Request.Data]. Jobs store it.
type requestData struct {
	inheritance
	// Item is what `then` carries, and Type the kind of page that began it.
	Item *skitter.Record `json:"item,omitempty"`
	Type string          `json:"type,omitempty"`
	// Asked is the request for `next` to vary, or for a new token, if it is more than a URL.
	Asked *request `json:"asked,omitempty"`
	// Paged says that the request is for a later page of a list.
	Paged bool `json:"paged,omitempty"`
	// Read has the marks of the list's first and latest pages. Requests that 0.1.0 stored
	// have only Previous, the markup's digest for the page before.
	Read     []pageMark `json:"read,omitempty"`
	Previous uint64     `json:"previous,omitempty"`
	// FirstItems has the digests of the first item and of all items of the list's first page,
	// if the list pages by follow.
	FirstItems pageMark `json:"first_items,omitzero"`
	// Repeats counts the pages just before this one that repeated an earlier one.
	Repeats int `json:"repeats,omitempty"`
	// First is the list's first request, where next builds on that.
	First *request `json:"first,omitempty"`
	// Number is what next has counted up to.
	Number uint64 `json:"number,omitempty"`
	// Skipped is the page before this one, if that had no match or looked like a repeat.
	// This request then finds out whether the list has really ended there.
	Skipped *request `json:"skipped,omitempty"`
	// Gap says that the page was skipped, although the list goes on after it.
	Gap bool `json:"gap,omitempty"`
	// SecretsFor is the origin that may have the secrets behind the request's tokens.
	SecretsFor string `json:"secrets_for,omitempty"`
	// Source is where a call can get a new token, and Refused the call that needs one.
	Source  *tokenSource `json:"source,omitempty"`
	Refused *refusedCall `json:"refused,omitempty"`
}

// An inheritance is what a page hands on to all the pages that it leads to.
type inheritance struct {
	// Data has the row of for_each and the data of each follow and submit on the way.
	Data *skitter.Record `json:"data,omitempty"`
	// Scope keeps a row's requests apart from those of an earlier row with the same start.
	Scope string `json:"scope,omitempty"`
	// Domain is that of the row's own URL, if the file does not say where the crawl may go.
	Domain string `json:"domain,omitempty"`
}

// with returns the inheritance with these fields of the page added to its data.
func (in inheritance) with(doc *document, fields []fieldRule) (inheritance, error) {
	if len(fields) == 0 {
		return in, nil
	}
	in.Data = copyOf(cmp.Or(in.Data, &skitter.Record{}), "")
	invalid, err := doc.whole().fill(in.Data, fields)
	doc.env.Item = nil
	if invalid != nil {
		err = fmt.Errorf("%s: data: %w", fields[0].at.Place, invalid)
	}
	return in, err
}

// asked returns the request for p, whose data this is.
func (bag requestData) asked(p *skitter.Page) request {
	return *cmp.Or(bag.Asked, &request{URL: p.URL, SecretsFor: bag.SecretsFor})
}

// load stores the data in r.
func (bag requestData) load(r *skitter.Request) {
	if !reflect.ValueOf(bag).IsZero() {
		r.Data = field.JSON(bag)
	}
}

func unpack(r *skitter.Request) (requestData, error) {
	if len(r.Data) == 0 {
		return requestData{}, nil
	}
	var bag requestData
	if err := json.Unmarshal(r.Data, &bag); err != nil {
		return requestData{}, fmt.Errorf("the request's data is not a rule spider's: %w", err)
	}
	return bag, nil
}

// item returns a copy of the carried item, or a new one that pg begins.
func (bag requestData) item(pg *page) *skitter.Record {
	if bag.Item == nil {
		return &skitter.Record{Type: pg.name}
	}
	return copyOf(bag.Item, bag.Type)
}

func copyOf(item *skitter.Record, itemType string) *skitter.Record {
	copied := &skitter.Record{Type: itemType}
	for name, value := range item.All() {
		copied.Set(name, value)
	}
	return copied
}
