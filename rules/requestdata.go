package rules

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/field"
)

// requestData is what a request carries to its page, in [skitter.Request.Data]. Jobs store it.
type requestData struct {
	// Item is what `then` carries, and Type the kind of page that began it.
	Item *skitter.Record `json:"item,omitempty"`
	Type string          `json:"type,omitempty"`
	// Asked is the request for `next` to vary, or for a new token, if it is more than a URL.
	Asked *request `json:"asked,omitempty"`
	// Paged says that `next` sent the request. Previous is then a digest of what
	// `each` found on the page before.
	Paged    bool   `json:"paged,omitempty"`
	Previous uint64 `json:"previous,omitempty"`
	// Skipped is the page before this one, if that had no match. This request then only
	// finds out whether the list has really ended there.
	Skipped *request `json:"skipped,omitempty"`
	// Gap says that the page had no match before, although the one after it had.
	Gap bool `json:"gap,omitempty"`
	// SecretsFor is the origin that may have the secrets behind the request's tokens.
	SecretsFor string `json:"secrets_for,omitempty"`
	// Source is where a call can get a new token, and Refused the call that needs one.
	Source  *tokenSource `json:"source,omitempty"`
	Refused *refusedCall `json:"refused,omitempty"`
}

// asked returns the request for p, whose data this is.
func (bag requestData) asked(p *skitter.Page) request {
	return *cmp.Or(bag.Asked, &request{URL: p.URL, SecretsFor: bag.SecretsFor})
}

// load stores the data in r.
func (bag requestData) load(r *skitter.Request) {
	if bag != (requestData{}) {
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
