package script

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The functions that rewritten code calls. No user's name can begin with $. Each binary
// operator has one too, named by [operatorName].
const (
	attrName    = "$attr"    // x.name
	methodName  = "$method"  // x.name(...)
	indexName   = "$index"   // x[i]
	sliceName   = "$slice"   // x[i:j:k]
	storeName   = "$store"   // x[i] = y
	updateName  = "$update"  // x[i] += y, and its like
	iterateName = "$iterate" // for _ in x
	madeName    = "$made"    // [x], (x,) and {k: v}
	memberName  = "$member"  // each result of a comprehension
	spreadName  = "$spread"  // f(*x)
)

func operatorName(op syntax.Token) string { return "$" + op.String() }

// uses is what a text does with names. Its identifiers tell their scope once it is compiled.
type uses struct {
	idents    []*syntax.Ident
	members   []memberUse
	constants starlark.StringDict
}

// A memberUse is x.name, or a call of that.
type memberUse struct {
	of     *syntax.Ident // nil if x is more than a name
	name   *syntax.Ident
	isCall bool
	args   []syntax.Expr
}

// refersTo reports whether id stands for the variable that first declares.
func refersTo(id, first *syntax.Ident) bool {
	if id == nil {
		return false
	}
	binding, ok := id.Binding.(*resolve.Binding)
	return ok && binding.First == first
}

// isOutside reports whether id is not defined in its own text.
func isOutside(id *syntax.Ident) bool {
	if id == nil {
		return false
	}
	binding, ok := id.Binding.(*resolve.Binding)
	return ok && binding.Scope == resolve.Predeclared
}

// count returns how often a variable is read.
func (u *uses) count(first *syntax.Ident) (n int) {
	for _, id := range u.idents {
		if refersTo(id, first) {
			n++
		}
	}
	return n
}

// rewrite changes the file in place.
func rewrite(file *syntax.File) *uses {
	u := &uses{constants: starlark.StringDict{}}
	u.block(file.Stmts)
	return u
}

func callOf(name string, at syntax.Position, args ...syntax.Expr) *syntax.CallExpr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
}

func stringOf(id *syntax.Ident) syntax.Expr {
	return &syntax.Literal{Token: syntax.STRING, TokenPos: id.NamePos, Value: id.Name}
}

func (u *uses) block(statements []syntax.Stmt) {
	for i, statement := range statements {
		switch s := statement.(type) {
		case *syntax.AssignStmt:
			statements[i] = u.assignment(s)
		case *syntax.DefStmt:
			u.named(s.Params)
			u.block(s.Body)
		case *syntax.ExprStmt:
			s.X = u.expr(s.X)
		case *syntax.ForStmt:
			s.X = callOf(iterateName, s.For, u.expr(s.X))
			u.target(s.Vars)
			u.block(s.Body)
		case *syntax.WhileStmt:
			s.Cond = u.expr(s.Cond)
			u.block(s.Body)
		case *syntax.IfStmt:
			s.Cond = u.expr(s.Cond)
			u.block(s.True)
			u.block(s.False)
		case *syntax.ReturnStmt:
			s.Result = u.expr(s.Result)
		}
	}
}

func (u *uses) assignment(s *syntax.AssignStmt) syntax.Stmt {
	if paren, ok := s.LHS.(*syntax.ParenExpr); ok {
		s.LHS = paren.X
		return u.assignment(s)
	}
	s.RHS = u.expr(s.RHS)
	var container, key syntax.Expr
	switch target := s.LHS.(type) {
	case *syntax.IndexExpr:
		container, key = u.expr(target.X), u.expr(target.Y)
	case *syntax.DotExpr:
		container, key = u.expr(target.X), stringOf(target.Name)
	case *syntax.Ident:
		if s.Op != syntax.EQ {
			s.Op, s.RHS = syntax.EQ, callOf(operatorName(s.Op), s.OpPos, u.expr(&syntax.Ident{NamePos: target.NamePos, Name: target.Name}), s.RHS)
		}
		return s
	}
	switch {
	case container == nil:
		u.target(s.LHS)
		return s
	case s.Op == syntax.EQ:
		return &syntax.ExprStmt{X: callOf(storeName, s.OpPos, container, key, s.RHS)}
	}
	operator := &syntax.Ident{NamePos: s.OpPos, Name: operatorName(s.Op)}
	return &syntax.ExprStmt{X: callOf(updateName, s.OpPos, container, key, s.RHS, operator)}
}

// target rewrites what is read inside the left side of "a[i], b = ...".
func (u *uses) target(e syntax.Expr) {
	var members []syntax.Expr
	switch e := e.(type) {
	case *syntax.IndexExpr:
		e.X, e.Y = u.expr(e.X), callOf(memberName, e.Lbrack, u.expr(e.Y))
	case *syntax.ParenExpr:
		u.target(e.X)
	case *syntax.TupleExpr:
		members = e.List
	case *syntax.ListExpr:
		members = e.List
	}
	for _, member := range members {
		u.target(member)
	}
}

// named rewrites the defaults among parameters.
func (u *uses) named(params []syntax.Expr) {
	for _, param := range params {
		if pair, ok := param.(*syntax.BinaryExpr); ok {
			pair.Y = u.expr(pair.Y)
		}
	}
}

func (u *uses) list(list []syntax.Expr) {
	for i := range list {
		list[i] = u.expr(list[i])
	}
}

// expr returns what stands for e, which may be nil.
func (u *uses) expr(e syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.Ident:
		u.idents = append(u.idents, e)
	case *syntax.Literal:
		if d, err := parseDecimal(e.Raw); e.Token == syntax.FLOAT && err == nil {
			u.constants["$"+e.Raw] = d
			return &syntax.Ident{NamePos: e.TokenPos, Name: "$" + e.Raw}
		}
	case *syntax.ParenExpr:
		e.X = u.expr(e.X)
	case *syntax.UnaryExpr:
		e.X = u.expr(e.X)
		if e.Op == syntax.STAR {
			e.X = callOf(spreadName, e.OpPos, e.X)
		}
	case *syntax.BinaryExpr:
		return u.binary(e)
	case *syntax.CondExpr:
		e.Cond, e.True, e.False = u.expr(e.Cond), u.expr(e.True), u.expr(e.False)
	case *syntax.LambdaExpr:
		u.named(e.Params)
		e.Body = u.expr(e.Body)
	case *syntax.DictEntry:
		e.Key, e.Value = u.expr(e.Key), u.expr(e.Value)
	case *syntax.IndexExpr:
		return callOf(indexName, e.Lbrack, u.expr(e.X), u.expr(e.Y))
	case *syntax.SliceExpr:
		call := callOf(sliceName, e.Lbrack, e.X, e.Lo, e.Hi, e.Step)
		for i, arg := range call.Args {
			if arg == nil {
				call.Args[i] = &syntax.Ident{NamePos: e.Lbrack, Name: "None"}
			}
		}
		u.list(call.Args)
		return call
	case *syntax.DotExpr:
		of, _ := e.X.(*syntax.Ident)
		u.members = append(u.members, memberUse{of: of, name: e.Name})
		return callOf(attrName, e.Name.NamePos, u.expr(e.X), stringOf(e.Name))
	case *syntax.CallExpr:
		return u.call(e)
	default:
		return u.construction(e)
	}
	return e
}

func (u *uses) binary(e *syntax.BinaryExpr) syntax.Expr {
	e.Y = u.expr(e.Y)
	if e.Op == syntax.EQ { // a named argument
		return e
	}
	e.X = u.expr(e.X)
	if e.Op == syntax.AND || e.Op == syntax.OR {
		return e
	}
	return callOf(operatorName(e.Op), e.OpPos, e.X, e.Y)
}

func (u *uses) call(e *syntax.CallExpr) syntax.Expr {
	u.list(e.Args)
	dot, isMethod := e.Fn.(*syntax.DotExpr)
	if !isMethod {
		e.Fn = u.expr(e.Fn)
		return e
	}
	of, _ := dot.X.(*syntax.Ident)
	u.members = append(u.members, memberUse{of, dot.Name, true, e.Args})
	return callOf(methodName, dot.Name.NamePos, slices.Concat([]syntax.Expr{u.expr(dot.X), stringOf(dot.Name)}, e.Args)...)
}

// construction rewrites the expressions that make a value, so that its memory is counted.
func (u *uses) construction(e syntax.Expr) syntax.Expr {
	var at syntax.Position
	switch e := e.(type) {
	case *syntax.ListExpr:
		at = e.Lbrack
		u.list(e.List)
	case *syntax.TupleExpr:
		at = syntax.Start(e)
		u.list(e.List)
	case *syntax.DictExpr:
		at = e.Lbrace
		u.list(e.List)
	case *syntax.Comprehension:
		at = e.Lbrack
		u.comprehension(e)
	default:
		return e
	}
	return callOf(madeName, at, e)
}

func (u *uses) comprehension(e *syntax.Comprehension) {
	e.Body = u.expr(e.Body)
	if entry, ok := e.Body.(*syntax.DictEntry); ok {
		entry.Value = callOf(memberName, e.Lbrack, entry.Value)
	} else {
		e.Body = callOf(memberName, e.Lbrack, e.Body)
	}
	for _, clause := range e.Clauses {
		switch clause := clause.(type) {
		case *syntax.ForClause:
			clause.X = callOf(iterateName, clause.In, u.expr(clause.X))
			u.target(clause.Vars)
		case *syntax.IfClause:
			clause.Cond = u.expr(clause.Cond)
		}
	}
}
