package database

import (
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/feed/column"
)

// A tableColumn is a column of the table.
type tableColumn struct {
	name    string
	sqlType string
	domain
	array  bool   // PostgreSQL's, of the domain's values
	strict bool   // of a STRICT table in SQLite
	origin origin // "" if items have never filled it
}

// A domain is the values that a column holds unchanged.
type domain struct {
	class class
	size  int // characters, bits or digits; 0 is no limit
	scale int // places after the point, of a number or of seconds
}

type class uint8

const (
	other class = iota // such as uuid or an enum: the server judges the text
	text
	document       // JSON
	binaryDocument // JSON whose numbers are integers of 64 bits, or doubles
	boolean
	integer
	decimal
	float
	date
	localTime
	instant
	// SQLite's, which hold any value but convert those that look like numbers:
	number
	notNumber
	// SQLite's without a type, which converts nothing:
	anything
)

// domains has the types of PostgreSQL and MySQL, as they describe them.
var domains = map[string]domain{
	"text": {class: text}, "tinytext": {class: text}, "mediumtext": {class: text}, "longtext": {class: text},
	"varchar": {class: text}, "char": {class: text}, "character": {class: text}, "character varying": {class: text},
	"json": {class: document}, "jsonb": {class: document}, "boolean": {class: boolean},
	"tinyint": {integer, 8, 0}, "smallint": {integer, 16, 0}, "mediumint": {integer, 24, 0},
	"int": {integer, 32, 0}, "integer": {integer, 32, 0}, "bigint": {integer, 64, 0},
	"numeric": {class: decimal}, "decimal": {class: decimal}, "money": {decimal, 19, 2},
	"real": {float, 32, 0}, "float": {float, 32, 0}, "double": {float, 64, 0}, "double precision": {float, 64, 0},
	"date": {class: date}, "datetime": {class: localTime}, "timestamp": {class: localTime},
	"timestamp without time zone": {localTime, 0, 6}, "timestamp with time zone": {instant, 0, 6},
}

func (d *Dialect) newColumn(name, sqlType string) *tableColumn {
	parse := parseDomain
	if d.local {
		parse = sqliteDomain
	}
	element, array := strings.CutSuffix(strings.ToLower(sqlType), "[]")
	c := &tableColumn{name: name, sqlType: sqlType, domain: parse(element), array: array && !d.local}
	if c.class == document && d.RoundsJSON {
		c.class = binaryDocument
	}
	return c
}

// parseDomain reads a type such as "decimal(10,2) unsigned".
func parseDomain(sqlType string) domain {
	sqlType, _, _ = strings.Cut(sqlType, " character set ")
	sqlType, unsigned := strings.CutSuffix(strings.TrimSuffix(sqlType, " zerofill"), " unsigned")
	name, rest, sized := strings.Cut(sqlType, "(")
	sizes, rest, _ := strings.Cut(rest, ")")
	first, second, _ := strings.Cut(sizes, ",")
	size, _ := strconv.Atoi(first)
	scale, _ := strconv.Atoi(second)
	d := domains[name+rest]
	switch {
	case d.class == integer && unsigned:
		return domain{decimal, 20, 0} // the server knows the range
	case !sized, d.class == integer, d.class == other:
	case d.class == localTime, d.class == instant:
		d.scale = size
	case d.class == float:
		return domain{decimal, min(size, scale+d.size/4-2), scale} // it rounds, as a decimal would
	default:
		d.size, d.scale = size, scale
	}
	return d
}

func (c *tableColumn) setOrigin(o origin) {
	c.origin = o
	if o == madeJSON && strings.EqualFold(c.sqlType, "longtext") {
		c.class = document
	}
	if o == made && c.class == integer && c.size == 0 && !c.strict {
		c.class = number // in SQLite this is all that widening takes
	}
}

// isOurs reports whether skitter made the column and chose its type.
func (c *tableColumn) isOurs() bool { return c.origin == made || c.origin == madeJSON }

// widened returns the type that a column which skitter made needs for more values.
// A column of numbers stays one, since text such as "5" fits it too. It becomes
// text only once a value has not fitted: see misfitError.
func (c *tableColumn) widened(more column.Type) (column.Type, bool) {
	switch {
	case c.origin == madeBlank:
		return more, more.Kind != column.Null
	case c.origin != made || c.array || more.Kind == column.Null:
	case c.class == integer && more.Kind == column.Decimal:
		return more.With(column.Type{Kind: column.Int, Whole: 19}), true
	case c.class == decimal && more.IsNumber() && c.size > 0:
		return more.With(column.Type{Kind: column.Decimal, Whole: c.size - c.scale, Scale: c.scale}), more.Whole > c.size-c.scale || more.Scale > c.scale
	case c.class == date && more.Kind != column.Date, c.class == instant && more.Kind != column.Instant:
		return column.Type{Kind: column.Text}, true
	}
	return column.Type{}, false
}
