package form

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/base/tree"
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
	byID, byNumber, byNode := map[string]*form{}, map[int]*form{}, map[tree.Node]*form{}
	for element := range root.CSS("form:not(template *)").All() {
		f := &form{Selection: element}
		forms = append(forms, f)
		if id, _ := element.Attr("id"); id != "" && byID[id] == nil {
			byID[id] = f
		}
		node, _ := element.Node()
		byNode[node], byNumber[node.Doc.FormAt(node.ID)] = f, f
	}
	delete(byNumber, -1)
	for element := range root.CSS(":is(input, button, select, textarea):not(template *, datalist *)").All() {
		node, _ := element.Node()
		owner := byNumber[node.Doc.FormAt(node.ID)]
		if id, ok := element.Attr("form"); ok {
			owner = byID[id]
		} else if owner == nil {
			around, _ := element.XPath("ancestor::form[1]").Node()
			owner = byNode[around]
		}
		if owner != nil {
			owner.controls = append(owner.controls, newControl(element))
		}
	}
	return forms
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

// choose returns, of the forms that in points to or else of all, the first that has the
// most of the names to be filled in.
func choose(forms []*form, in Input) (*form, error) {
	if len(forms) == 0 {
		return nil, errors.New("the page has no <form>; if a script makes it, render the page or build the request with skitter.WithForm")
	}
	if in.Form.Len() > 0 {
		if forms = pointedTo(forms, in.Form); len(forms) == 0 {
			return nil, fmt.Errorf("the chosen <%s> is neither in a form nor around one", in.Form.Name())
		}
	}
	return slices.MinFunc(forms, func(a, b *form) int {
		order := len(a.unknown(in)) - len(b.unknown(in))
		if in.SignIn {
			// A form for signing up may have the same names, but it asks for more.
			order = cmp.Or(order, a.unanswered(in)-b.unanswered(in))
		}
		return order
	}), nil
}

// pointedTo returns the forms that the matches are, belong to, stand in or enclose.
func pointedTo(forms []*form, matches selector.Selection) (chosen []*form) {
	byNode := map[tree.Node]*form{}
	for _, f := range forms {
		node, _ := f.Node()
		byNode[node] = f
		for _, c := range f.controls {
			node, _ = c.Node()
			byNode[node] = f
		}
	}
	taken := map[*form]bool{nil: true}
	for match := range matches.All() {
		node, _ := match.Node()
		if byNode[node] == nil {
			node, _ = match.XPath("ancestor::form[1] | descendant::form[1]").Node()
		}
		if f := byNode[node]; !taken[f] {
			taken[f], chosen = true, append(chosen, f)
		}
	}
	return chosen
}

// unanswered counts the fields for typing that in has no value for.
func (f *form) unanswered(in Input) (n int) {
	for _, c := range f.controls {
		if slices.Contains([]string{"", "text", "email", "tel", "password"}, c.kind) && !in.Values.Has(c.name) {
			n++
		}
	}
	return n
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

// addUnknown moves the values that the form has no field for to in.Extra, unless their
// names look like slips of the hand. It returns the names that it moved.
func (f *form) addUnknown(in *Input) (moved []string) {
	names, extra := f.names(false), url.Values{}
	maps.Copy(extra, in.Extra)
	in.Values, in.Extra = maps.Clone(in.Values), extra
	for _, name := range f.unknown(*in) {
		if suggest.Nearest(name, names) == "" {
			in.Extra[name], moved = in.Values[name], append(moved, name)
			delete(in.Values, name)
		}
	}
	return moved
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
	if i := slices.IndexFunc(buttons, func(c control) bool { return same(c.Selection, in.Button) }); i >= 0 {
		return in.Button, nil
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
