package yamltree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Edit replaces one scalar, which is the value of Key or stands for a map with only that.
type Edit struct {
	At  Place
	Key string
	// With has the entries that take its place.
	With []Entry
	// Shorthand is the key that a scalar alone stands for.
	Shorthand string
}

// An Entry is a key with its text.
type Entry struct{ Key, Text string }

// Apply returns the file with the edits made, and every other byte as it was.
func Apply(name string, data []byte, edits []Edit) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s: save the file as UTF-8, so that it can be edited", name)
	}
	root, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	body, hasMark := strings.CutPrefix(string(data), "\ufeff")
	lines := strings.SplitAfter(body, "\n")
	edits = slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Or(b.At.Line-a.At.Line, b.At.Column-a.At.Column) })
	for i, e := range edits {
		if i > 0 && edits[i-1].At == e.At { // by way of an alias
			if !slices.Equal(edits[i-1].With, e.With) {
				return nil, fmt.Errorf("%s: several rules share this, and now need different text; give each its own", e.At)
			}
			continue
		}
		key, value := root.find(e.At)
		if value == nil || e.At.Line > len(lines) {
			return nil, fmt.Errorf("%s: there is no value here", e.At)
		}
		if lines[e.At.Line-1], err = e.apply(lines[e.At.Line-1], key, value); err != nil {
			return nil, err
		}
	}
	if hasMark {
		lines[0] = "\ufeff" + lines[0]
	}
	return []byte(strings.Join(lines, "")), nil
}

// find returns the scalar at a place, and its key if it is a map's value.
func (n *Node) find(at Place) (key, value *Node) {
	if n.Kind == Scalar && n.Place.Line == at.Line && n.Place.Column == at.Column {
		return nil, n
	}
	for _, item := range n.Items {
		if key, value = item.find(at); value != nil {
			return key, value
		}
	}
	for _, pair := range n.Pairs {
		if key, value = pair.Value.find(at); value == pair.Value {
			return pair.Key, value
		} else if value != nil {
			return key, value
		}
	}
	return nil, nil
}

func (e Edit) apply(line string, key, value *Node) (string, error) {
	start, end := spanOf(line, value)
	if start < 0 {
		return "", fmt.Errorf("%s: write this value on one line, so that it can be edited", e.At)
	}
	inFlow := strings.ContainsAny(line[:start], "{[") || strings.HasPrefix(strings.TrimSpace(line[end:]), ",") || strings.HasPrefix(strings.TrimSpace(line[end:]), "}")
	var entries []string
	for _, entry := range e.With {
		entries = append(entries, entry.Key+": "+Quote(entry.Text, true))
	}
	isKeyed := key != nil && key.Text == e.Key
	switch only := e.With[0]; {
	case len(e.With) == 1 && (isKeyed && only.Key == e.Key || !isKeyed && only.Key == e.Shorthand):
		return line[:start] + Quote(only.Text, inFlow) + line[end:], nil
	case !isKeyed:
		return line[:start] + "{" + strings.Join(entries, ", ") + "}" + line[end:], nil
	}
	keyStart := strings.LastIndex(line[:start], e.Key+":")
	if keyStart < 0 {
		return "", fmt.Errorf("%s: write %s and its value on one line, so that they can be edited", e.At, e.Key)
	}
	separator := ", "
	if !inFlow {
		separator = line[len(strings.TrimRight(line, "\r\n")):]
		separator = cmp.Or(separator, "\n") + strings.Repeat(" ", utf8.RuneCountInString(line[:keyStart]))
	}
	return line[:keyStart] + strings.Join(entries, separator) + line[end:], nil
}

// spanOf returns where a scalar is typed in its line, quotes included, or -1. Its column may
// be that of an anchor, or a little off after a tab or a wide character, so the nearest counts.
func spanOf(line string, n *Node) (start, end int) {
	spellings := []string{n.Text}
	if !n.Plain {
		spellings = []string{
			"'" + strings.ReplaceAll(n.Text, "'", "''") + "'",
			`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(n.Text) + `"`,
		}
	}
	start = -1
	distance := func(at int) int {
		d := utf8.RuneCountInString(line[:at]) + 1 - n.Place.Column
		return max(d, -d)
	}
	for _, spelling := range spellings {
		for at := range len(line) {
			if strings.HasPrefix(line[at:], spelling) && (start < 0 || distance(at) < distance(start)) {
				start, end = at, at+len(spelling)
			}
		}
	}
	return start, end
}
