package form

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter/selector"
)

// An entry is one name and value to send. A file's value is its name.
type entry struct {
	name, value string
	file        *File
}

// entries lists what the form sends, in the page's order. Given values stand
// where the first control of their name does.
func (f *form) entries(button selector.Selection, in Input, charset string) []entry {
	var entries []entry
	add := func(name string, values ...string) {
		for _, value := range values {
			entries = append(entries, entry{name: name, value: value})
		}
	}
	chosen := map[string]selector.Selection{} // of a group's checked radio buttons, the last wins
	for _, c := range f.controls {
		if _, checked := c.Attr("checked"); checked && c.kind == "radio" {
			chosen[c.name] = c.Selection
		}
	}
	done := map[string]bool{}
	for _, c := range f.controls {
		values, given := in.Values[c.name]
		files := filesFor(c.name, in.Files)
		switch {
		case c.kind == "image" && same(c.Selection, button):
			prefix := strings.TrimPrefix(c.name+".", ".")
			add(prefix+"x", "0")
			add(prefix+"y", "0")
		case c.name == "" || done[c.name] || in.Extra.Has(c.name):
		case given || len(files) > 0:
			add(c.name, values...)
			entries = append(entries, files...)
			done[c.name] = true
		case c.submits() && !same(c.Selection, button), c.disabled && !same(c.Selection, button), c.kind == "radio" && !same(c.Selection, chosen[c.name]):
		case c.kind == "file":
			entries = append(entries, entry{name: c.name, file: &File{}})
		case c.kind == "hidden" && strings.EqualFold(c.name, "_charset_"):
			add(c.name, strings.ToUpper(charset))
		default:
			add(c.name, c.values()...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Extra)) {
		add(name, in.Extra[name]...)
	}
	return entries
}

func filesFor(field string, files []File) []entry {
	var entries []entry
	for i, file := range files {
		if file.Field == field {
			entries = append(entries, entry{field, file.Name, &files[i]})
		}
	}
	return entries
}

var noBreaks = strings.NewReplacer("\r", "", "\n", "")

// values returns what a control holds before anyone touches it.
func (c control) values() []string {
	value, hasValue := c.Attr("value")
	switch c.kind {
	case "button", "reset", "image":
		return nil
	case "select":
		return c.selected()
	case "textarea":
		value = c.XPath("string()").Get()
	case "checkbox", "radio":
		if _, checked := c.Attr("checked"); !checked {
			return nil
		}
		if !hasValue {
			value = "on"
		}
	case "submit":
		if !hasValue && c.Name() == "input" {
			value = "Submit" // its label
		}
	case "hidden":
	case "url", "email":
		value = strings.Trim(noBreaks.Replace(value), " \t\f")
	default:
		value = noBreaks.Replace(value)
	}
	return []string{value}
}

func (c control) selected() []string {
	options := c.CSS("option[selected]")
	if _, multiple := c.Attr("multiple"); !multiple {
		size, _ := c.Attr("size")
		if rows, _ := strconv.Atoi(strings.TrimSpace(size)); options.Len() == 0 && rows <= 1 {
			options = c.CSS("option:enabled", selector.FirstOnly())
		}
		options = options.At(options.Len() - 1)
	}
	var values []string
	for option := range options.All() {
		value, ok := option.Attr("value")
		if !ok {
			value = option.XPath("normalize-space()").Get()
		}
		if option.CSS(":disabled").Len() == 0 {
			values = append(values, value)
		}
	}
	return values
}
