// Package column finds the types that a table needs to hold items unchanged.
//
// It touches no database. A type is only ever widened, so no value is rounded or cut.
package column

import (
	"bytes"
	"time"
)

// A Kind is a class of values.
type Kind uint8

// The kinds. Dates and instants are JSON strings in ISO 8601.
const (
	Null    Kind = iota // no value yet
	Bool                // true or false
	Int                 // of 64 bits, written without a point
	Decimal             // any other number
	Date                // 2026-01-02
	Instant             // 2026-01-02T15:04:05+01:00, to a microsecond
	Text                // any other string, or values of several kinds
	JSON                // a list or an object
)

// A Type describes some values. The zero Type describes none.
type Type struct {
	Kind Kind
	// Whole and Scale are the most digits before and after a number's point.
	Whole, Scale int
	// Precise says that a double would change one of the numbers.
	Precise bool
}

// Of returns the type of one compact JSON value.
func Of(value []byte) Type {
	switch value[0] {
	case 'n':
		return Type{}
	case 't', 'f':
		return Type{Kind: Bool}
	case '[', '{':
		return Type{Kind: JSON}
	case '"':
		_, kind := ParseTime(value[1 : len(value)-1])
		return Type{Kind: kind}
	}
	n := ParseNumber(string(value))
	t := Type{Kind: Decimal, Whole: n.Whole(), Scale: n.written, Precise: !n.fitsDouble()}
	if !bytes.ContainsAny(value, ".eE") {
		if _, fits := n.Int(64); fits {
			t.Kind = Int
		}
	}
	return t
}

// ParseTime reads a Date or an Instant. Anything else is Text.
func ParseTime(text []byte) (time.Time, Kind) {
	const longest = len("2006-01-02T15:04:05.000000+01:00")
	if len(text) < len(time.DateOnly) || len(text) > longest || text[4] != '-' || text[7] != '-' || bytes.IndexByte(text, ',') >= 0 {
		return time.Time{}, Text
	}
	layout, kind := time.RFC3339, Instant
	if len(text) == len(time.DateOnly) {
		layout, kind = time.DateOnly, Date
	}
	t, err := time.Parse(layout, string(text))
	if err != nil || t.UTC().Year() < 1 || t.UTC().Year() > 9999 || t.Nanosecond()%1000 != 0 {
		return time.Time{}, Text
	}
	return t, kind
}

// IsNumber reports whether every value is a number.
func (t Type) IsNumber() bool { return t.Kind == Int || t.Kind == Decimal }

// With returns the type of the values of both t and u.
func (t Type) With(u Type) Type {
	switch {
	case t.IsNumber() && u.IsNumber():
		return Type{max(t.Kind, u.Kind), max(t.Whole, u.Whole), max(t.Scale, u.Scale), t.Precise || u.Precise}
	case t.Kind == Null:
		return u
	case u.Kind == Null, u.Kind == t.Kind:
		return t
	}
	return Type{Kind: Text}
}
