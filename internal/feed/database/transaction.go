package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"hash/fnv"
	"strconv"
	"strings"
)

// A transaction is a connection between Begin and the end. It is not a
// [sql.Tx], for in MySQL the lock outlasts the commits that DDL makes.
type transaction struct {
	*Dialect
	conn *sql.Conn
}

// errRollback rolls a transaction back without failing it.
var errRollback = errors.New("undo")

// transact commits what do does, holding the named lock.
func (d *Dialect) transact(ctx context.Context, db *sql.DB, lock string, do func(transaction) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return d.classify(err)
	}
	defer conn.Close()
	tx, sum := transaction{d, conn}, fnv.New64a()
	sum.Write([]byte("skitter " + strings.ToLower(lock)))
	if err = d.Begin(ctx, conn, int64(sum.Sum64()>>1)); err == nil {
		err = do(tx)
	}
	switch {
	case err == nil:
		err = tx.exec(ctx, "COMMIT")
	case errors.Is(err, errRollback):
		err = tx.exec(ctx, "ROLLBACK")
	}
	if err == nil && d.Unlock != "" {
		err = tx.exec(ctx, d.Unlock)
	}
	if err != nil {
		// Hanging up rolls back and unlocks, whatever state the connection is in.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	return d.classify(err)
}

func (tx transaction) exec(ctx context.Context, statement string, args ...any) error {
	_, err := tx.conn.ExecContext(ctx, statement, args...)
	return err
}

// pairs runs a query that selects two columns of text.
func (tx transaction) pairs(ctx context.Context, query string, args ...any) (pairs [][2]string, err error) {
	rows, err := tx.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var a, b sql.NullString
		if err := rows.Scan(&a, &b); err != nil {
			return nil, err
		}
		pairs = append(pairs, [2]string{a.String, b.String})
	}
	return pairs, rows.Err()
}

// parameter returns the mark of the nth parameter, counting from 1.
func (d *Dialect) parameter(n int) string {
	if d.Numbered {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// tuples returns "(?, ?), (?, ?)" for so many rows and columns.
func (d *Dialect) tuples(rows, columns int) string {
	var b strings.Builder
	b.WriteString("(")
	for n := range rows * columns {
		switch {
		case n%columns > 0:
			b.WriteString(", ")
		case n > 0:
			b.WriteString("), (")
		}
		b.WriteString(d.parameter(n + 1))
	}
	b.WriteString(")")
	return b.String()
}

// upsert returns what follows the values so that they replace the row with the
// same key.
func (d *Dialect) upsert(key, columns []string) string {
	set := make([]string, len(columns))
	for i, name := range columns {
		set[i] = name + " = excluded." + name
		if d.OnDuplicateKey {
			set[i] = name + " = VALUES(" + name + ")"
		}
	}
	if d.OnDuplicateKey {
		return " ON DUPLICATE KEY UPDATE " + strings.Join(set, ", ")
	}
	return " ON CONFLICT (" + strings.Join(key, ", ") + ") DO UPDATE SET " + strings.Join(set, ", ")
}

// unlessPresent returns what follows the values so that a row with the same key stays.
func (d *Dialect) unlessPresent(key []string) string {
	if d.OnDuplicateKey {
		return " ON DUPLICATE KEY UPDATE " + key[0] + " = " + key[0] // IGNORE would also let values be cut
	}
	return " ON CONFLICT (" + strings.Join(key, ", ") + ") DO NOTHING"
}

// A tableName is a table's name as the user gave it.
type tableName struct{ schema, name string }

func (d *Dialect) quoteTable(t tableName) string {
	if t.schema == "" {
		return d.quote(t.name)
	}
	return d.quote(t.schema) + "." + d.quote(t.name)
}

// queryTable runs one of the dialect's queries about a table.
func (tx transaction) queryTable(ctx context.Context, query string, t tableName) ([][2]string, error) {
	if tx.Schemas {
		return tx.pairs(ctx, query, tx.quoteTable(t))
	}
	return tx.pairs(ctx, query, t.name)
}
