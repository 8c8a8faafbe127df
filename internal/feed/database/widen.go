package database

import (
	"context"
	"fmt"
	"strings"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
)

// A misfitError is the refusal of a value by a column that skitter made. The write is
// rolled back, and done again with that column widened to text.
type misfitError struct {
	error
	column string
}

func (e misfitError) Unwrap() error { return e.error }

// retype gives a column that skitter made a wider type.
func (b *batch) retype(ctx context.Context, c *tableColumn, wider column.Type) error {
	t := b.table
	next := t.newColumn(c.name, t.TypeName(wider))
	if next.domain == c.domain || c.origin != madeBlank && wider.IsNumber() && next.class != decimal {
		return nil // there is no need, or no type that keeps the numbers that it has
	}
	if err := t.alterType(ctx, c, next); err != nil {
		return fmt.Errorf("widening the column %q to %s: %w", c.name, next.sqlType, err)
	}
	if c.origin != madeBlank && next.class == text {
		b.sink.target.Logger.Warn("a value does not fit its column, which is now text", "table", t.table.name, "column", c.name, "was", c.sqlType)
	}
	c.sqlType, c.domain = next.sqlType, next.domain
	c.setOrigin(c.origin)
	return nil
}

func (t *table) alterType(ctx context.Context, c, next *tableColumn) (err error) {
	table, name := t.quoteTable(t.table), t.quote(c.name)
	if t.local {
		err = t.alterSQLiteType(ctx, c)
	} else {
		err = t.exec(ctx, "ALTER TABLE "+table+" "+t.Retype(name, next.sqlType))
	}
	// SQLite and MySQL keep truth values as numbers, but a column of text spells them out.
	numericTruth := t.local && c.class == boolean || c.class == integer && c.size == 8
	if err != nil || !numericTruth || next.class != text {
		return err
	}
	return t.exec(ctx, "UPDATE "+table+" SET "+name+" = CASE "+name+" WHEN '1' THEN 'true' ELSE 'false' END WHERE "+name+" IN ('0', '1')")
}

// alterSQLiteType makes a column TEXT. SQLite has no ALTER COLUMN, and copying the table
// would disturb its owner's indexes, views and triggers. So this edits the stored
// definition, as SQLite's manual for ALTER TABLE describes, and converts the values.
func (t *table) alterSQLiteType(ctx context.Context, c *tableColumn) error {
	const ofTable = " WHERE type = 'table' AND name = ? COLLATE NOCASE"
	var definition string
	var version int64
	err := t.conn.QueryRowContext(ctx, "SELECT sql, schema_version FROM sqlite_schema, pragma_schema_version"+ofTable, t.table.name).Scan(&definition, &version)
	if err != nil {
		return err
	}
	name := t.quote(c.name)
	if strings.Count(definition, name+" "+c.sqlType) != 1 {
		return feed.Refusef("the table has been redefined since skitter made it; make the column TEXT yourself")
	}
	if err := t.exec(ctx, "PRAGMA writable_schema = ON"); err != nil {
		return err
	}
	if err := t.exec(ctx, "UPDATE sqlite_schema SET sql = ?"+ofTable, strings.Replace(definition, name+" "+c.sqlType, name+" TEXT", 1), t.table.name); err != nil {
		return err
	}
	for _, statement := range []string{
		fmt.Sprint("PRAGMA schema_version = ", version+1),
		"PRAGMA writable_schema = RESET",
		// Unlike CAST, quote keeps every digit of a REAL.
		"UPDATE " + t.quoteTable(t.table) + " SET " + name + " = quote(" + name + ") WHERE typeof(" + name + ") IN ('integer', 'real')",
		"REINDEX " + t.quoteTable(t.table),
	} {
		if err := t.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
