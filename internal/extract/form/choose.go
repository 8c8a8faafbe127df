package form

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/selector"
)

// A form is a <form> and the controls that it owns, wherever they stand.
type form struct {
	selector.Selection
	controls []control
}

type control struct {
	selector.Selection
	name, kind string // kind is an input's type, or "select" or "textarea"
	disabled   bool
}

func formsOf(root selector.Selection) []*form {
	var forms []*form
	byID := map[string]*form{}
	for node := range root.CSS("form:not(template *)").All() {
		f := &form{Selection: node}
		forms = append(forms, f)
		if id, _ := node.Attr("id"); id != "" && byID[id] == nil {
			byID[id] = f
		}
	}
	passed := 0 // forms that begin before this node
	for node := range root.CSS(":is(form, input, button, select, textarea):not(template *)").All() {
		var owner *form
		if node.Name() == "form" {
			passed++
		} else if id, ok := node.Attr("form"); ok {
			owner = byID[id]
		} else {
			owner = enclosing(node, forms[:passed])
		}
		if owner != nil && node.XPath("ancestor::datalist").Len() == 0 {
			owner.controls = append(owner.controls, newControl(node))
		}
	}
	return forms
}

// enclosing returns the form that was open where node was written. One that
// begins between a table's rows is left empty in the tree, but owns what follows.
func enclosing(node selector.Selection, earlier []*form) *form {
	if len(earlier) == 0 {
		return nil
	}
	last := earlier[len(earlier)-1]
	if table := last.XPath("self::*[not(node())][parent::table or parent::tbody or parent::thead or parent::tfoot or parent::tr]/ancestor::table[1]"); table.Len() > 0 {
		if node.XPath("ancestor::table").Index(table) >= 0 {
			return last
		}
	}
	if around := node.XPath("ancestor::form[1]"); around.Len() > 0 {
		for _, f := range slices.Backward(earlier) {
			if same(f.Selection, around) {
				return f
			}
		}
	}
	return nil
}

func same(a, b selector.Selection) bool { return a.Index(b) == 0 }

func newControl(node selector.Selection) control {
	c := control{Selection: node, kind: node.Name(), disabled: same(node.CSS(":disabled", selector.FirstOnly()), node)}
	c.name, _ = node.Attr("name")
	kind, _ := node.Attr("type")
	switch kind = strings.ToLower(kind); {
	case c.kind == "button" && kind != "button" && kind != "reset":
		c.kind = "submit"
	case c.kind == "button", c.kind == "input" && kind != "select" && kind != "textarea":
		c.kind = kind
	}
	return c
}

func (c control) submits() bool { return c.kind == "submit" || c.kind == "image" }

// choose returns the form that in points to, or else the first of those that
// have the most of the names to be filled in.
func choose(forms []*form, in Input) (*form, error) {
	if len(forms) == 0 {
		return nil, errors.New("the page has no <form>; if a script makes it, render the page or build the request with skitter.WithForm")
	}
	if in.Form.Len() == 0 {
		return slices.MaxFunc(forms, func(a, b *form) int { return len(b.unknown(in)) - len(a.unknown(in)) }), nil
	}
	for _, f := range forms {
		if same(f.Selection, in.Form) || slices.ContainsFunc(f.controls, func(c control) bool { return same(c.Selection, in.Form) }) {
			return f, nil
		}
	}
	related := in.Form.First().XPath("ancestor::form[1] | descendant::form[1]")
	if i := slices.IndexFunc(forms, func(f *form) bool { return same(f.Selection, related) }); i >= 0 {
		return forms[i], nil
	}
	return nil, fmt.Errorf("the chosen <%s> is neither in a form nor around one", in.Form.Name())
}

func (f *form) names(files bool) []string {
	var names []string
	for _, c := range f.controls {
		if c.name != "" && (c.kind == "file" || !files) {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unknown returns the names in Values that the form lacks.
func (f *form) unknown(in Input) []string {
	names := f.names(false)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.Values)), func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	})
}

func (f *form) checkNames(in Input) error {
	if unknown := f.unknown(in); len(unknown) > 0 {
		return noSuch("field", unknown[0], f.names(false))
	}
	for _, file := range in.Files {
		if names := f.names(true); !slices.Contains(names, file.Field) {
			return noSuch("file field", file.Field, names)
		}
	}
	return nil
}

func noSuch(what, name string, names []string) error {
	const worthShowing = 30
	hint := suggest.Hint(name, names)
	if hint == "" && len(names) > 0 {
		hint = fmt.Sprintf("; it has %.60q", names[:min(len(names), worthShowing)])
	}
	return fmt.Errorf("the form has no %s %q%s", what, name, hint)
}

// button returns the submit button to press, which is empty for none. Unless one
// is asked for, it is the first that Values names, else the first of all.
func (f *form) button(root selector.Selection, in Input) (selector.Selection, error) {
	if in.DontClick {
		if in.Click != "" {
			return selector.Selection{}, errors.New("a form cannot have both Click and DontClick")
		}
		return selector.Selection{}, nil
	}
	buttons := slices.DeleteFunc(slices.Clone(f.controls), func(c control) bool { return !c.submits() })
	if in.Click != "" {
		matches := root.CSS(in.Click)
		if matches.Err() != nil {
			return matches, matches.Err()
		}
		for match := range matches.All() {
			if slices.ContainsFunc(buttons, func(c control) bool { return same(c.Selection, match) }) {
				return match, nil
			}
		}
		return matches, fmt.Errorf("none of the form's %d submit buttons matches %q", len(buttons), in.Click)
	}
	var first selector.Selection
	for _, c := range buttons {
		if value, _ := c.Attr("value"); slices.Contains(in.Values[c.name], value) {
			return c.Selection, nil
		}
		if first.Len() == 0 && !c.disabled {
			first = c.Selection
		}
	}
	return first, nil
}
