package selector

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skitter/skitter/internal/base/jslit"
)

// JS returns, as JSON values, the literals that scripts assign to name:
// "var name = {…}", "window.name = […]" or "name = JSON.parse("…")". The name may
// have dots. It searches the <script> elements at or below the nodes of s, and
// reads a string in s as a script. A script of JSON whose id is name counts too.
//
// No script is run, so a part of a literal that is code gives null. An empty
// value, as in "var name = []", is left out if the name is given another.
func (s Selection) JS(name string, opts ...Option) Selection {
	if s.err != nil {
		return s
	}
	o := s.options.with(opts)
	var filled, empty []item
	var failure error
	for _, script := range s.scripts() {
		values, err := script.assigned(name)
		failure = cmp.Or(failure, err)
		for _, value := range values {
			switch value.raw() {
			case "null", "[]", "{}", `""`:
				empty = append(empty, value)
			default:
				filled = append(filled, value)
			}
		}
	}
	switch {
	case o.err != nil:
		return s.fail(&o, o.err)
	case len(filled) > 0:
		s.items = filled
	case failure != nil:
		return s.fail(&o, fmt.Errorf("the value that a script gives %s is %w", name, failure))
	default:
		s.items = empty
	}
	return s.matched(&o)
}

func (s Selection) scripts() (scripts []Selection) {
	for match := range s.All() {
		if kind := match.Kind(); kind != KindElement && kind != KindDocument {
			scripts = append(scripts, match)
			continue
		}
		for script := range match.CSS("script", OnNoMatch(nil)).All() {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

// assigned returns the values that one script gives name.
func (s Selection) assigned(name string) (values []item, err error) {
	code := s.items[0].value()
	id, _ := s.Attr("id")
	if media, _ := s.Attr("type"); id == name && strings.HasSuffix(media, "json") {
		value, err := embeddedJSONItem(code, false)
		if err != nil {
			return nil, err
		}
		return []item{value}, nil
	}
	literals, err := jslit.Assigned(code, name)
	for _, literal := range literals {
		value, err := embeddedJSONItem(literal, false)
		if err != nil {
			return values, err
		}
		values = append(values, value)
	}
	return values, err
}
