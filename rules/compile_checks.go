package rules

import (
	"cmp"
	"strings"

	"github.com/skitter/skitter/internal/extract/field"
)

// describeRules works out what the checks are told of the page's rules.
func (pg *page) describeRules() {
	for _, f := range pg.fields {
		if f.Hidden {
			continue
		}
		f.Info = f.Describe(f.Name)
		f.Info.Callback = pg.name
		pg.reading.Fields = append(pg.reading.Fields, f.Info)
	}
	if pg.each != nil {
		pg.reading.InMatch, pg.reading.Each = true, cmp.Or(pg.each.lone(field.KeyCSS), pg.each.lone(field.KeyXPath))
		pg.eachName = "each (" + pg.each.text() + ") of " + pg.name
	}
	for _, f := range pg.follows {
		if f.query == nil {
			continue
		}
		rule := []string{f.query.text()}
		for _, allowed := range f.allow {
			rule = append(rule, "allow "+allowed.at.Text)
		}
		f.name = "follow (" + strings.Join(rule, ", ") + ") of " + pg.name
	}
}
