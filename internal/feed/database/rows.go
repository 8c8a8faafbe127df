package database

import (
	"context"
	"database/sql"
	"time"

	"github.com/skitter/skitter/internal/feed"
)

func (d *Dialect) readRows(ctx context.Context, from feed.RowSource, add func([]string) error) error {
	if d.local {
		if exists, _ := checkFile(from.URL); !exists {
			return feed.Refusef("there is no such file")
		}
	}
	db, err := d.Open(from.URL)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return d.classify(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, d.ReadOnly); err != nil {
		return d.classify(err)
	}
	err = query(ctx, conn, from.Query, add)
	if d.State(err) != "" {
		return feed.Refusef("the query failed: %w", err)
	}
	return err
}

func query(ctx context.Context, conn *sql.Conn, query string, add func([]string) error) error {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	cells, into := make([]cell, len(names)), make([]any, len(names))
	for i := range cells {
		into[i] = &cells[i]
	}
	for err = add(names); err == nil && rows.Next(); {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		row := make([]string, len(cells))
		for i, c := range cells {
			row[i] = c.String
		}
		err = add(row)
	}
	if err != nil {
		return err
	}
	return rows.Err()
}

// A cell is any value as text.
type cell struct{ sql.NullString }

// Scan writes a date, which drivers give as a time, without one.
func (c *cell) Scan(value any) error {
	if t, ok := value.(time.Time); ok && t.Location() == time.UTC && t.Equal(t.Truncate(24*time.Hour)) {
		value = t.Format(time.DateOnly)
	}
	return c.NullString.Scan(value)
}
