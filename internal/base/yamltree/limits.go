package yamltree

import "github.com/goccy/go-yaml/token"

// The parser's time is quadratic in the keys of one map and in the values that are
// left out, and it gives every value a copy of the keys that lead to it. So these
// limits are checked on the tokens, before it runs.
const (
	maxKeys     = 2000
	maxOmitted  = 10_000
	maxPathSize = 1024
)

// A level is an open list or map.
type level struct {
	column   int // of its keys or dashes; 0 between brackets
	isList   bool
	keys     int
	pathSize int // up to and including its latest key
}

func (b *builder) checkLimits(tokens token.Tokens) error {
	open := []level{{}}
	omitted, prefixes := 0, 0
	var previous *token.Token
	for _, t := range tokens {
		if t.Type == token.CommentType {
			continue
		}
		prefixes++
		if t.Type != token.MappingKeyType && t.Type != token.TagType {
			prefixes = 0
		}
		open = step(open, previous, t)
		if previous != nil && omitsValue(previous, t) {
			omitted++
		}
		switch top := open[len(open)-1]; {
		case len(open) > MaxDepth+1 || prefixes > MaxDepth:
			return b.tooDeep(t)
		case top.keys > maxKeys:
			return b.errorf(t, "a map may have up to %d keys", maxKeys)
		case top.pathSize > maxPathSize:
			return b.errorf(t, "the keys that lead to a value may have up to %d bytes in all", maxPathSize)
		case omitted > maxOmitted:
			return b.errorf(t, "up to %d values may be left out; write null for them", maxOmitted)
		}
		previous = t
	}
	return nil
}

// step returns the levels that are open after t.
func step(open []level, previous, t *token.Token) []level {
	top := open[len(open)-1]
	inBrackets := len(open) > 1 && top.column == 0
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		return append(open, level{isList: t.Type == token.SequenceStartType, pathSize: top.pathSize})
	case token.SequenceEndType, token.MappingEndType:
		if inBrackets {
			return open[:len(open)-1]
		}
	case token.CollectEntryType:
		if inBrackets && !top.isList {
			open[len(open)-1].keys++
		}
	case token.SequenceEntryType:
		return indent(open, t.Position.Column, true)
	case token.MappingValueType:
		if previous == nil {
			break
		}
		if !inBrackets {
			open = indent(open, previous.Position.Column, false)
			open[len(open)-1].keys++
		}
		open[len(open)-1].pathSize = open[len(open)-2].pathSize + len(previous.Value)
	}
	return open
}

// indent closes and opens levels for a dash or a key at column. A list may stand
// in the same column as the key that it belongs to.
func indent(open []level, column int, isList bool) []level {
	column = max(column, 1)
	top := open[len(open)-1]
	for ; top.column > column || top.column == column && top.isList && !isList; top = open[len(open)-1] {
		open = open[:len(open)-1]
	}
	if top.column == column && top.isList == isList {
		return open
	}
	return append(open, level{column: column, isList: isList, pathSize: top.pathSize})
}

// omitsValue reports whether next comes where t would have its value.
func omitsValue(t, next *token.Token) bool {
	switch {
	case t.Type == token.SequenceEntryType:
		return next.Position.Column <= t.Position.Column
	case t.Type != token.MappingValueType:
		return false
	case next.Type == token.CollectEntryType, next.Type == token.MappingEndType:
		return true
	}
	return next.Position.Line > t.Position.Line && t.Prev != nil && next.Position.Column <= t.Prev.Position.Column
}
