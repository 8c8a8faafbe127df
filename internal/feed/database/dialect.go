// Package database writes items to a SQL table, exactly once, and reads the
// rows of a query. SQLite is built in, and plug-ins add other dialects.
//
// A write is one transaction under a lock on the table's name: read the cursor,
// read the table's columns, add or widen what the items need, upsert the rows,
// move the cursor. Nothing is remembered between writes but how far they got,
// so any number of crawls may share a table, and its owner may alter it.
package database

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
)

// A Dialect is all that differs between databases. Names that it is given for
// statements are quoted already.
type Dialect struct {
	// Open makes no connection. The URL has no table parameter.
	Open func(*url.URL) (*sql.DB, error)
	// State returns the SQLSTATE of an error from the server, or "".
	State func(error) string
	// Begin starts a transaction, once no other holds the same lock.
	Begin func(ctx context.Context, conn *sql.Conn, lock int64) error
	// Unlock, if any, is run after the transaction.
	Unlock string
	// ReadOnly makes a connection refuse changes.
	ReadOnly string

	// Quote surrounds a name.
	Quote string
	// CheckName, if any, says why a table or column cannot have a name.
	CheckName func(name string) error
	// Schemas says that a table's name may be schema.table. The queries below
	// then get the name quoted.
	Schemas bool
	// Numbered says that parameters are $1, $2 and not ?.
	Numbered bool

	// Columns selects the name and type of each column of the table that its
	// parameter names. Uniques selects the index and column of each part of a
	// unique index. Unsafe, if any, selects a reason not to write to the table.
	Columns, Uniques, Unsafe string
	// BeforeUpsert, if any, selects statements without which the table's rows cannot be updated.
	BeforeUpsert string

	// TypeName returns the type of a new column.
	TypeName func(column.Type) string
	// KeyType holds 255 characters, and compares them byte by byte.
	KeyType string
	// TimeType is for the time at which a run began.
	TimeType string
	// RowType, if any, is that of a primary key which numbers a new table's rows.
	RowType string
	// TableOptions end a CREATE TABLE.
	TableOptions string
	// Retype returns what follows ALTER TABLE t to change a column's type. SQLite has none.
	Retype func(column, to string) string
	// CommitsDDL says that changing a table commits the transaction.
	CommitsDDL bool

	// OnDuplicateKey says that an upsert is MySQL's, which any unique index sets off.
	OnDuplicateKey bool
	// NoNUL says that text cannot hold the character U+0000.
	NoNUL bool

	// RoundsJSON says that the type json keeps a number in 64 bits.
	RoundsJSON bool
	// local is SQLite's: it has a file to make, types of its own, and no round
	// trips to save.
	local bool
}

// Register makes d the dialect of some URL schemes.
func Register(d Dialect, schemes ...string) {
	for _, scheme := range schemes {
		feed.RegisterSink(scheme, d.openSink)
		feed.RegisterRows(scheme, d.readRows)
	}
}

func (d *Dialect) quote(name string) string {
	return d.Quote + strings.ReplaceAll(name, d.Quote, d.Quote+d.Quote) + d.Quote
}

func (d *Dialect) checkName(name string) error {
	switch {
	case name == "":
		return errors.New("it is empty")
	case strings.ContainsRune(name, 0):
		return errors.New("it has a NUL")
	case d.CheckName != nil:
		return d.CheckName(name)
	}
	return nil
}

// The SQLSTATEs, or their classes, that a retry cannot fix: wrong data, constraints,
// logins, names, rights, limits, and a table that is not set up for the statement.
var permanentStates = []string{"01", "0A", "21", "22", "23", "28", "2B", "3D", "3F", "42", "54", "55000"}

// classify makes a refusal of an error that is not worth retrying.
func (d *Dialect) classify(err error) error {
	if err == nil {
		return nil
	}
	state := d.State(err)
	if slices.ContainsFunc(permanentStates, func(prefix string) bool { return strings.HasPrefix(state, prefix) }) {
		return feed.Refusef("%w", err)
	}
	return err
}
