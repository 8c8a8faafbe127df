package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/internal/extract/script"
)

const keyExpr = "expr"

// compiledCode is a file's Starlark. No argument stands in it, so it is compiled with the
// outline, and then shared by every program, such as those of a table's rows.
type compiledCode struct {
	script *script.Script // or nil
	exprs  map[*node]*script.Expr
	// broken says that the script has mistakes, so that its names are unknown.
	broken bool
}

func (c *compiler) report(mistakes []script.Mistake) {
	for _, m := range mistakes {
		c.mistakes = append(c.mistakes, mistake{m.Place, m.Message})
	}
}

// codeIn returns the text of a scalar that holds code. ${name} means nothing there.
func (c *compiler) codeIn(n *node) (script.Source, bool) {
	if n.Cut != "" {
		c.refuse(n, "YAML reads %s as a comment, which cuts this short; put quotes around the whole", n.Cut)
	}
	return script.Source{Text: n.Text, Place: n.PlaceOf}, c.isScalar(n)
}

// compileScript reads the script, and runs its top level once the arguments are known.
func (c *compiler) compileScript(n *node) {
	if n != nil && c.values == nil {
		if source, ok := c.codeIn(n); ok {
			var mistakes []script.Mistake
			c.code.script, mistakes = script.Compile(source)
			c.report(mistakes)
		}
		c.code.broken = c.code.script == nil
		if !c.code.broken {
			c.checkArgumentUses(c.code.script.Arguments(), true)
		}
	}
	if n != nil && c.values != nil {
		c.scriptInstance()
	}
}

// scriptInstance returns the script with its arguments, or nil if it fails.
func (c *compiler) scriptInstance() *script.Instance {
	if c.instance != nil || c.instanceFailed {
		return c.instance
	}
	args := maps.Clone(c.values)
	maps.DeleteFunc(args, func(name, _ string) bool { return c.arguments.named(name).secret })
	var mistakes []script.Mistake
	c.instance, mistakes = c.code.script.Start(args)
	c.instanceFailed = mistakes != nil
	c.report(mistakes)
	return c.instance
}

func (c *compiler) checkArgumentUses(uses []script.Use, allowSecrets bool) {
	for _, use := range uses {
		at := &node{Place: use.Place}
		switch a := c.arguments.named(use.Name); {
		case a == nil:
			c.refuse(at, "args has no argument %q%s", use.Name, choices(use.Name, c.arguments.names()))
		case a.secret && !allowSecrets:
			c.refuse(at, "a secret argument cannot stand in an expression, since its result is stored and shown")
		}
	}
}

// addExpr reads an expression, if n is not nil.
func (l *stepList) addExpr(n *node) {
	if n == nil {
		return
	}
	expr := l.code.exprs[n]
	if source, ok := l.codeIn(n); ok && expr == nil && !l.code.broken {
		var mistakes []script.Mistake
		expr, mistakes = l.code.script.CompileExpr(source)
		l.report(mistakes)
		if expr != nil && l.values == nil {
			l.code.exprs[n] = expr
			l.checkArgumentUses(expr.Arguments(), false)
		}
	}
	var function *script.Function // nil in an outline, and with mistakes
	if expr != nil && l.values != nil && l.scriptInstance() != nil {
		function = l.instance.Bind(expr)
	}
	step := field.Compute(keyExpr, n.Text, func(env *field.Env, in field.Value) (any, error) {
		if function == nil {
			return nil, nil
		}
		return function.Eval(runOf(env), in)
	})
	step.ReadsItem = expr != nil && expr.ReadsItem()
	l.add(step, n)
}

// checkItemUses refuses an item.NAME that no field before it sets. It needs all pages read.
func (c *compiler) checkItemUses() {
	if c.values != nil || c.looseEnds || len(c.code.exprs) == 0 {
		return
	}
	uses := itemUses{c, map[fmt.Stringer]*script.Expr{}}
	for n, expr := range c.code.exprs {
		uses.byPlace[&n.Place] = expr
	}
	for _, pg := range c.pages {
		known := fieldNames(c.sources(pg)[1:])
		for _, f := range pg.fields {
			uses.check(f.Chain, known)
			known = append(known, f.Name)
		}
		if pg.where != nil {
			uses.check(pg.where.Chain, known)
		}
	}
}

type itemUses struct {
	*compiler
	byPlace map[fmt.Stringer]*script.Expr // by [field.Step.Place]
}

func (u itemUses) check(chain *field.Chain, known []string) {
	for _, step := range chain.Steps {
		if expr := u.byPlace[step.Place]; expr != nil && step.Key == keyExpr {
			for _, use := range expr.ItemFields() {
				if !slices.Contains(known, use.Name) {
					u.refuse(&node{Place: use.Place}, "the item has no field %q above this one%s", use.Name, choices(use.Name, known))
				}
			}
		}
		for _, other := range step.Alternatives {
			u.check(other, known)
		}
		inner := slices.Clip(known)
		for _, f := range step.Fields {
			u.check(f.Chain, inner)
			inner = append(inner, f.Name)
		}
	}
}
