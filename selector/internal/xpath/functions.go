package xpath

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/selector/internal/query"
)

// function describes one of the library. A lone argument that may be left out defaults to ".".
type function struct {
	min, max   int
	result     query.Type
	uses       uses
	takesNodes bool
	call       func(call) query.Value // nil for id(), the only one to give nodes
}

func (f *function) arity() string {
	switch {
	case f.max == unlimited:
		return fmt.Sprintf("%d or more arguments", f.min)
	case f.max > f.min:
		return fmt.Sprintf("%d or %d arguments", f.min, f.max)
	case f.max == 1:
		return "1 argument"
	}
	return strconv.Itoa(f.max) + " arguments"
}

func (f *function) reading(u uses) *function { f.uses = u; return f }
func (f *function) ofNodes() *function       { f.takesNodes = true; return f }

func textual(least, most int, f func(call) string) *function {
	return &function{min: least, max: most, result: query.String, call: func(c call) query.Value { return query.StringValue(f(c)) }}
}

func numeric(least, most int, f func(call) float64) *function {
	return &function{min: least, max: most, result: query.Number, call: func(c call) query.Value { return query.NumberValue(f(c)) }}
}

func logical(least, most int, f func(call) bool) *function {
	return &function{min: least, max: most, result: query.Boolean, call: func(c call) query.Value { return query.BooleanValue(f(c)) }}
}

// naming makes a function of the name of the first node of its argument.
func naming(name func(*query.Document, query.Node) string) *function {
	return textual(0, 1, func(c call) string {
		if n, ok := c.e.first(c.args[0], c.at, wantFirst); ok {
			return name(c.e.doc, n)
		}
		return ""
	}).ofNodes()
}

// call is one evaluation of a function. Arguments are evaluated when asked for.
type call struct {
	e *evaluator
	*expr
	at context
}

func (c call) string(i int) string  { return c.e.string(c.args[i], c.at) }
func (c call) number(i int) float64 { return c.e.number(c.args[i], c.at) }
func (c call) boolean(i int) bool   { return c.e.boolean(c.args[i], c.at) }

var positionFunction = numeric(0, 0, func(c call) float64 { return float64(c.at.position) }).reading(usesPosition)

var functions = map[string]*function{
	"last":          numeric(0, 0, func(c call) float64 { return float64(c.at.size) }).reading(usesSize),
	"position":      positionFunction,
	"count":         numeric(1, 1, count).ofNodes(),
	"id":            {min: 1, max: 1, result: query.NodeSet},
	"local-name":    naming(localName),
	"namespace-uri": naming((*query.Document).NamespaceURI),
	"name":          naming((*query.Document).QualifiedName),

	"string":           textual(0, 1, func(c call) string { return c.string(0) }),
	"concat":           textual(2, unlimited, concat),
	"starts-with":      logical(2, 2, func(c call) bool { return strings.HasPrefix(c.string(0), c.string(1)) }),
	"contains":         logical(2, 2, func(c call) bool { return strings.Contains(c.string(0), c.string(1)) }),
	"substring-before": textual(2, 2, substringBefore),
	"substring-after":  textual(2, 2, substringAfter),
	"substring":        textual(2, 3, substring),
	"string-length":    numeric(0, 1, func(c call) float64 { return float64(utf8.RuneCountInString(c.string(0))) }),
	"normalize-space":  textual(0, 1, normalizeSpace),
	"translate":        textual(3, 3, translate),

	"boolean": logical(1, 1, func(c call) bool { return c.boolean(0) }),
	"not":     logical(1, 1, func(c call) bool { return !c.boolean(0) }),
	"true":    logical(0, 0, func(call) bool { return true }),
	"false":   logical(0, 0, func(call) bool { return false }),
	"lang":    logical(1, 1, lang).reading(usesNode),

	"number":  numeric(0, 1, func(c call) float64 { return c.number(0) }),
	"sum":     numeric(1, 1, sum).ofNodes(),
	"floor":   numeric(1, 1, func(c call) float64 { return math.Floor(c.number(0)) }),
	"ceiling": numeric(1, 1, func(c call) float64 { return math.Ceil(c.number(0)) }),
	"round":   numeric(1, 1, func(c call) float64 { return round(c.number(0)) }),

	"has-class": logical(1, unlimited, hasClass).reading(usesNode),
	"re:test":   logical(2, 3, matches),
}

func count(c call) float64 {
	start := c.e.nodes(c.args[0], c.at, wantAll)
	n := len(c.e.stack) - start
	c.e.stack = c.e.stack[:start]
	return float64(n)
}

func sum(c call) (total float64) {
	c.e.anyText(c.args[0], c.at, func(text string) bool {
		total += toNumber(c.e.read(query.StringValue(text)))
		return false
	})
	return total
}

// ids pushes the elements that id(x) names.
func (e *evaluator) ids(x *expr, c context) {
	var found []query.Node
	find := func(list string) bool {
		e.budget -= int64(len(list) / bytesPerVisit)
		for id := range strings.FieldsFuncSeq(list, isSpaceRune) {
			if n, ok := e.doc.ElementByID(id); ok {
				found = append(found, query.At(n))
			}
		}
		return e.budget < 0
	}
	if x.typ == query.NodeSet {
		e.anyText(x, c, find)
	} else {
		find(e.string(x, c))
	}
	e.stack = append(e.stack, query.Order(found, 0)...)
}

func localName(d *query.Document, n query.Node) string {
	_, local := d.NodeName(n)
	return local
}

func lang(c call) bool {
	language, ok := c.e.doc.Language(c.at.node.ID(), false)
	return ok && query.HasSubtag(query.Lower(language), query.Lower(c.string(0)))
}

func hasClass(c call) bool {
	n := c.at.node
	if !n.InTree() || c.e.doc.Kind(n.ID()) != tree.ElementNode {
		return false
	}
	classes, _ := c.e.doc.Attribute(n.ID(), "", "class")
	for i := range c.args {
		if !query.HasWord(classes, c.string(i)) {
			return false
		}
	}
	return true
}

func matches(c call) bool {
	text := c.string(0)
	if c.pattern != nil {
		return c.pattern.MatchString(text)
	}
	source := [2]string{c.string(1)}
	if len(c.args) > 2 {
		source[1] = c.string(2)
	}
	if c.e.pattern == nil || c.e.lastPattern != source {
		pattern, err := compilePattern(source[0], source[1])
		if err != nil {
			c.e.fail(query.Errorf(c.args[1].offset, "%v", err))
			return false
		}
		c.e.pattern, c.e.lastPattern = pattern, source
	}
	return c.e.pattern.MatchString(text)
}

func compilePattern(pattern, flags string) (*regexp.Regexp, error) {
	if strings.Trim(flags, "gims") != "" {
		return nil, fmt.Errorf("re:test() knows the flags i, m, s and g, not %q", flags)
	}
	if len(pattern) > query.MaxLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", query.MaxLength)
	}
	if flags = strings.ReplaceAll(flags, "g", ""); flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	return regexp.Compile(pattern)
}
