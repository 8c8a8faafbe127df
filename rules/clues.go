package rules

import (
	"cmp"
	"strings"

	"github.com/skitter/skitter/internal/extract/clue"
	"github.com/skitter/skitter/selector"
)

// prepareClues works out what the checks are told of the page's rules.
func (pg *page) prepareClues() {
	for _, f := range pg.fields {
		f.clue = f.describeTo(pg)
		pg.reading.Fields = append(pg.reading.Fields, f.clue)
	}
	if pg.each != nil {
		pg.reading.InMatch, pg.reading.Each = true, pg.each.compiled
		pg.eachName = "each (" + pg.each.at.Text + ") of " + pg.name
	}
	for _, f := range pg.follows {
		if f.query == nil {
			continue
		}
		rule := []string{f.query.at.Text}
		for _, allowed := range f.allow {
			rule = append(rule, "allow "+allowed.at.Text)
		}
		f.name = "follow (" + strings.Join(rule, ", ") + ") of " + pg.name
	}
}

func (f *field) describeTo(pg *page) *clue.Field {
	d := &clue.Field{Name: f.name, Callback: pg.name, FromPage: f.from == "page"}
	switch q := cmp.Or(f.markup, f.path); {
	case q != nil:
		d.Selector = q.at.Text
	case f.re != nil:
		d.Selector = f.re.String()
	case f.from != "":
		d.Selector = "from " + f.from
	default:
		d.Selector = "value"
	}
	d.Telling = f.fallback == nil && f.from != "url" && f.constant == nil && f.text == nil
	if f.fallback != nil {
		d.StandIn = encodeJSON(*f.fallback)
	}
	if f.markup != nil && !f.html {
		d.Read = f.readText
	}
	return d
}

// readText returns the text of the value that the field makes of a match with this text.
func (f *field) readText(text string) string {
	match := f.refine(selector.Text(text), firstMatch)
	if f.kind.isURL() { // which has no page here to be resolved against
		return match.Text()
	}
	value, err := f.kind.read(match, nil)
	if err != nil || isMissing(value) {
		return ""
	}
	return asText(value)
}
