package yamltree

import (
	"regexp"
	"strconv"
	"strings"
)

var plainScalar = regexp.MustCompile(`^[\pL\d.$_/][\pL\d.$_/ ()*+=>|^~:?&%@,\[\]-]*$`)

// Quote returns text as a scalar on one line, with quotes only where it needs them.
// Inside {…} or […], which inFlow says, more text does.
func Quote(text string, inFlow bool) string {
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(text)
	case plainScalar.MatchString(text) && !strings.Contains(text+" ", ": ") && !strings.HasSuffix(text, " ") &&
		!strings.EqualFold(text, "null") && !strings.HasPrefix(text, "...") && (!inFlow || !strings.ContainsAny(text, ",[]:?")):
		return text
	case strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return `"` + text + `"`
}

// Flow returns the node as YAML on one line.
func (n *Node) Flow() string {
	var parts []string
	switch n.Kind {
	case Null:
		return "null"
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.Flow())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, pair := range n.Pairs {
			parts = append(parts, pair.Key.Flow()+": "+pair.Value.Flow())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if _, isText := n.Literal().(string); !isText {
		return n.Text
	} else if quoted := Quote(n.Text, true); n.Plain || quoted != n.Text {
		return quoted
	}
	return `"` + n.Text + `"` // so that "1" stays text
}
