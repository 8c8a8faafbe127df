package xpath

import (
	"regexp"

	"github.com/skitter/skitter/selector/internal/query"
)

type operator uint8

const (
	opLiteral operator = iota
	opVariable
	opCall
	opPath
	opFilter // args[0] with the predicates args[1:]
	opUnion
	opOr
	opAnd
	opEqual
	opNotEqual
	opLess
	opLessOrEqual
	opGreater
	opGreaterOrEqual
	opAdd
	opSubtract
	opMultiply
	opDivide
	opModulo
	opNegate
	opConstant // args[0], evaluated once since it is the same for every node
)

// uses is the set of parts of the context that an expression reads.
type uses uint8

const (
	usesNode uses = 1 << iota
	usesPosition
	usesSize
)

type expr struct {
	op     operator
	typ    query.Type // known when compiled, except for a variable
	uses   uses
	offset int
	args   []*expr // of a path: the node set that it starts from, if any

	value    query.Value // of a literal
	slot     int         // of a variable, a constant or a translation
	function *function
	pattern  *regexp.Regexp // of re:test, if it is written out
	absolute bool
	steps    []step
}

// positional reports whether, as a predicate, x may depend on where a node
// stands in its list. A variable may hold a number.
func (x *expr) positional() bool {
	return x.typ == query.Number || x.op == opVariable || x.uses&(usesPosition|usesSize) != 0
}

type axis uint8

const (
	axisChild axis = iota
	axisDescendant
	axisDescendantOrSelf
	axisAttribute
	axisNamespace
	axisSelf
	axisFollowing
	axisFollowingSibling
	axisParent
	axisAncestor
	axisAncestorOrSelf
	axisPreceding
	axisPrecedingSibling
)

var axisNames = []string{
	"child", "descendant", "descendant-or-self", "attribute", "namespace", "self", "following",
	"following-sibling", "parent", "ancestor", "ancestor-or-self", "preceding", "preceding-sibling",
}

func (a axis) reverse() bool { return a >= axisAncestor }

type nodeTest uint8

const (
	testNode nodeTest = iota
	testText
	testComment
	testInstruction
	testName
)

var nodeTypeNames = []string{"node", "text", "comment", "processing-instruction"}

type step struct {
	index  int // of its search
	axis   axis
	test   nodeTest
	name   int     // index of the name test
	target *string // of processing-instruction('target')

	filters []*expr // the leading predicates that look only at the node
	ranked  []*expr // the rest, from the first that looks at positions
}
