package job

import (
	"database/sql"
	"strings"
)

// A querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
}

// each calls scan for every row of a query.
func each(db querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// A rowWriter writes one transaction and keeps its first error. Its statements
// are prepared once for all transactions.
type rowWriter struct {
	tx         *sql.Tx
	statements map[string]*sql.Stmt // closed with the database
	unprepared []string
	args       []any
	err        error
}

func (d *database) transact(work func(*rowWriter)) error {
	w := &d.rows
	if err := w.prepare(d.write); err != nil {
		return err
	}
	if w.tx, w.err = d.write.Begin(); w.err != nil {
		return w.err
	}
	work(w)
	if w.err != nil {
		_ = w.tx.Rollback() // SQLite may have done so already; w.err is what matters
		return w.err
	}
	return w.tx.Commit()
}

// prepare runs between transactions, since one holds the only connection.
func (w *rowWriter) prepare(db *sql.DB) (err error) {
	for _, query := range w.unprepared {
		if w.statements[query], err = db.Prepare(query); err != nil {
			return err
		}
	}
	w.unprepared = nil
	return nil
}

func (w *rowWriter) exec(query string, args ...any) {
	if w.err != nil {
		return
	}
	statement, known := w.statements[query]
	if statement != nil {
		_, w.err = w.tx.Stmt(statement).Exec(args...)
		return
	}
	if !known {
		w.statements[query], w.unprepared = nil, append(w.unprepared, query)
	}
	_, w.err = w.tx.Exec(query, args...)
}

// rowsAtOnce spreads the cost of running a statement.
const rowsAtOnce = 16

// insert adds rows to table; values appends one row's columns.
func insert[Row any](w *rowWriter, table string, rows []Row, values func(row *Row, to []any) []any) {
	for len(rows) > 0 {
		n := 1
		if len(rows) >= rowsAtOnce {
			n = rowsAtOnce
		}
		w.args = w.args[:0]
		for i := range n {
			w.args = values(&rows[i], w.args)
		}
		marks := "(?" + strings.Repeat(",?", len(w.args)/n-1) + ")"
		// OR FAIL spares SQLite a journal of the statement: any error ends the transaction.
		w.exec("INSERT OR FAIL INTO "+table+" VALUES "+marks+strings.Repeat(","+marks, n-1), w.args...)
		clear(w.args)
		rows = rows[n:]
	}
}

func (w *rowWriter) text(data []byte, err error) any {
	if w.err == nil {
		w.err = err
	}
	return orNull(string(data))
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
