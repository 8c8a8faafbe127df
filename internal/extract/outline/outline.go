// Package outline is what `skitter repair` knows of a rule spider: its compiled rules, which
// package rules hands over, and the pages that the checks kept of its last good run.
// It has only types.
package outline

import (
	"encoding/json"

	"github.com/skitter/skitter/internal/extract/field"
)

// A Spider can describe its rules, once it has its arguments.
type Spider interface {
	Outline() []Kind
}

// A Kind is a kind of page. A chain that it lacks is nil. The Place of each step is a
// *yamltree.Place in the rule file.
type Kind struct {
	Name                string
	Format              string // what parse says, or ""
	Rendered            bool
	Args                map[string]string // without the secret ones
	Expect, Each, Where *field.Chain
	Fields              []*field.Field
	Links               []Link
}

// A Link is a rule that reads the way to other pages from the page.
type Link struct {
	Key   string // follow, next or then
	Chain *field.Chain
	To    string // the kind of page
	// Passes is a follow's allow and deny, or nil.
	Passes func(url string) bool
}

// A Sample is what one page gave. Baselines store it.
type Sample struct {
	URL string `json:"url"`
	// Items are the first few of Count, as the page's own rules made them. Long texts are
	// abridged, and a field that is too large is left out.
	Items []json.RawMessage `json:"items,omitempty"`
	Count int               `json:"count,omitempty"`
	// Links are by the kind of page that they led to.
	Links map[string]*Links `json:"links,omitempty"`
}

// Links are the first few of Count.
type Links struct {
	URLs  []string `json:"urls"`
	Count int      `json:"count"`
}
