package css

// A relation leads from one element to others.
type relation uint8

const (
	self relation = iota
	descendant
	child
	nextSibling
	laterSibling
	ancestor
	parent
	previousSibling
	earlierSibling
)

func (r relation) inverse() relation { return r + ancestor - descendant }

// A selector is one entry of the query's list.
type selector struct {
	compounds []*compound
	sideways  bool // it has a sibling combinator
	scoped    bool // it starts with :scope
	output    output
	attribute int // index of the name in ::attr()
}

type output uint8

const (
	outputElements output = iota
	outputText
	outputAttribute
)

// A compound is what one element must satisfy.
type compound struct {
	from       relation // how it stands to the compound on its left
	name       int      // index of the type selector
	universal  bool     // the type selector is "*" or absent
	orSelf     bool     // the element on its left counts too, as in "p ::text"
	conditions []condition
}

type test uint8

const (
	testAttribute test = iota
	testNth
	testRoot
	testScope
	testEmpty
	testContains
	testLang
	testAny     // one of options matches
	testNone    // none of options matches
	testRelated // options[0] matches an element in that relation
)

// A condition is a simple selector. Inside :is, :not and :has, combinators too
// become conditions: ":is(a > b)" is a b whose parent is an a.
type condition struct {
	test test

	name     int  // index of the attribute's name
	operator byte // the character before "=", "=" itself, or 0 for presence
	value    string
	fold     folding

	step, first     int // of An+B
	fromEnd, ofType bool

	languages []string
	options   []*compound
	relation  relation
	slot      int // of its table, for testRelated and testContains
}

// folding says when an attribute's value is compared without ASCII case.
type folding uint8

const (
	foldNever folding = iota
	foldInHTML
	foldAlways
)
