package rules

import (
	"cmp"
	"slices"

	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// An input says what a step will be given, as far as the file shows it.
type input struct {
	format  string // the page's parse
	inMatch bool   // a match of each or of an enclosing field, and not the page
	chained bool   // the result of an earlier step, of which nothing is known
}

// wholePage and eachItem are the inputs of a page's own queries and of its items'.
func (pg *page) wholePage() input { return input{format: pg.format} }

func (pg *page) eachItem() input { return input{format: pg.format, inMatch: pg.each != nil} }

// shorthandKey returns the key that text alone stands for.
func (in input) shorthandKey(n *node) string {
	if in.format == "csv" && !in.chained && n.Kind == yamltree.Scalar {
		return field.KeyColumn
	}
	return field.KeyCSS
}

// loneQuery reads a CSS string or a map of steps, or returns nil for no node.
func (c *compiler) loneQuery(n *node, in input) *query {
	if n == nil {
		return nil
	}
	q := c.query(c.shorthand(n, queryShape, field.KeyCSS), in)
	if q == nil {
		c.refuse(n, "this needs css, xpath or json, or another source")
	}
	return q
}

// query reads the stepKeys of o. It returns nil if none of them says what to read.
func (c *compiler) query(o object, in input) *query {
	l := stepList{compiler: c, in: in, members: new(int)}
	l.addAll(o)
	if l.source == nil {
		return nil
	}
	if *l.members > maxSteps {
		l.steps = []field.Step{field.Nothing()}
	}
	return &query{field.NewChain(l.steps, l.all, l.fromPage), l.source}
}

// maxSteps is bounded because each alternative gets a copy of the steps after it.
const maxSteps = 50

// A stepList is a chain that is being read.
type stepList struct {
	*compiler
	in            input
	steps         []field.Step
	all, fromPage bool
	members       *int  // of steps and first so far, in the whole field
	source        *node // of the first step that says what to read
}

// addAll adds the steps that the keys of o stand for, in their fixed order.
func (l *stepList) addAll(o object) {
	l.oneOf(o, sourceKeys...)
	l.all = l.flag(o["all"]) || l.all
	l.addOrigin(o)
	if n := o["first"]; n != nil {
		l.addFirst(n)
	}
	for _, n := range members(o["steps"]) {
		l.addMember(n, n.Kind == yamltree.Scalar && n.Text == field.KeyText)
	}
	if n := cmp.Or(o["steps"], o["first"]); n != nil && len(members(n)) == 0 {
		l.refuse(n, "this list is empty; give it a selector or a map")
		l.add(field.Nothing(), n)
	}
	isBlank := l.isBlank(o)
	if isBlank {
		l.add(field.Nothing(), blankable(o))
	}
	for _, kind := range field.Kinds {
		if kind.Key == field.KeyRe && l.flag(o["html"]) {
			l.add(field.HTML(), o["html"])
		}
		switch n := o[kind.Key]; {
		case n == nil || isBlank:
		case kind.Key == field.KeyWithout && n.Kind == yamltree.List:
			for _, member := range n.Items {
				l.addKind(kind, member)
			}
		default:
			l.addKind(kind, n)
		}
	}
	l.addExpr(o[keyExpr])
	l.addConversion(o)
}

func (l *stepList) add(s field.Step, at *node) {
	s.Place = &at.Place
	l.steps, l.source, l.in.chained = append(l.steps, s), cmp.Or(l.source, at), true
}

// addOrigin reads from and value.
func (l *stepList) addOrigin(o object) {
	l.oneOf(o, "value", "from")
	switch from := l.choice(o["from"], "from", origins...); {
	case from != "" && len(l.steps) > 0:
		l.refuse(o["from"], "from says where to start, so it belongs in the first step")
	case from == "url":
		l.add(field.URL(), o["from"])
		if key := l.oneOf(o, field.KeyCSS, field.KeyXPath); key != "" {
			l.refuse(o[key], "%s cannot read a URL; use re, or remove from: url", key)
		}
	case from == "page":
		l.fromPage, l.in = true, input{format: l.in.format}
		if !hasAny(o, "steps", "first") && !slices.ContainsFunc(field.Kinds, func(k field.Kind) bool { return o[k.Key] != nil }) {
			l.add(field.Root(), o["from"])
		}
	case o["from"] != nil: // it is wrong, or waits for an argument
		l.add(field.Nothing(), o["from"])
	}
	switch n := o["value"]; {
	case n == nil:
	case hasAny(o, "re", "json", "type", "all"):
		text, _ := l.publicText(n)
		l.add(field.Constant(text), n)
	default:
		l.add(field.Constant(l.literal(n, l.publicText)), n)
	}
}

func hasAny(o object, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o[key] != nil })
}

func (l *stepList) addFirst(n *node) {
	var alternatives []*field.Chain
	for _, member := range members(n) {
		other := stepList{compiler: l.compiler, in: l.in, members: l.members}
		other.addMember(member, false)
		if other.source == nil {
			l.refuse(member, "this needs css, xpath or json, or another source")
			continue
		}
		if *l.members <= maxSteps {
			alternatives = append(alternatives, field.NewChain(other.steps, other.all, other.fromPage))
		}
	}
	if alternatives == nil {
		l.add(field.Nothing(), n)
		return
	}
	l.add(field.First(alternatives...), n)
}

// addMember reads one entry of steps or first.
func (l *stepList) addMember(n *node, isTextStep bool) {
	*l.members++
	if *l.members == maxSteps+1 {
		l.refuse(n, "a field may have up to %d steps and alternatives in all", maxSteps)
	}
	if isTextStep {
		l.add(field.Text(), n)
		return
	}
	l.addAll(l.shorthand(n, queryShape, l.in.shorthandKey(n)))
}

func (l *stepList) addKind(kind field.Kind, n *node) {
	var text string
	var compiled *selector.Query
	var known bool
	if kind.Argument == "" {
		text, known = l.argument(n)
	} else if compiled = l.queryIn(kind.Argument, n); compiled != nil {
		text, known = compiled.String(), true
	}
	s, err := kind.Step(text, compiled)
	if err != nil && known {
		l.refuse(n, "%v", err)
	}
	s.Text = n.Text // an argument's value may be secret, and differs between the rows of a table
	switch {
	case l.in.chained:
	case l.in.inMatch && compiled != nil && compiled.FromRoot():
		l.refuse(n, "a path that begins with / searches the whole page, not this match; begin it with a dot, or add from: page")
	case !l.in.inMatch && s.ReadsMarkup() && (l.in.format == "json" || l.in.format == "csv"):
		l.refuse(n, "%s cannot read a page with parse: %s; use {json: PATH}", kind.Key, l.in.format)
	}
	l.add(s, n)
}

// addConversion reads type or fields, which need a step before them.
func (l *stepList) addConversion(o object) {
	source := l.source
	defer func() { l.source = source }()
	l.oneOf(o, "type", "fields")
	t := field.TypeNamed(l.choice(o["type"], "type", fieldTypes...))
	format, known := l.text(o["format"])
	if known && (t != nil || o["type"] == nil) {
		if err := t.CheckFormat(format); err != nil {
			l.refuse(o["format"], "%v", err)
		}
	}
	locale, known := l.text(o["locale"])
	if known && (t != nil || o["type"] == nil) {
		if err := t.CheckLocale(locale); err != nil {
			l.refuse(o["locale"], "%v", err)
		}
	}
	if t != nil {
		l.add(t.Step(field.Options{Format: format, Locale: locale}), o["type"])
	}
	n := o["fields"]
	if n == nil {
		return
	}
	in := l.in
	if len(l.steps) > 0 {
		in = input{inMatch: true}
	}
	var fields []*field.Field
	for _, f := range l.fields(n, in) {
		fields = append(fields, f.Field)
	}
	l.add(field.Object(fields), n)
	source = cmp.Or(source, n) // alone, fields groups values of the same match
}
