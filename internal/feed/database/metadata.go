package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/skitter/skitter/internal/feed"
)

// Two metadata tables stand beside the feed's. One has each job's cursor. The other
// lists the columns that items have filled, which are the only ones that an upsert
// sets to NULL. It also says which of them skitter made, and so may widen.
const (
	cursorsTable    = "skitter_cursors"
	columnsTable    = "skitter_columns"
	metadataVersion = 1
)

// An origin says where a filled column came from.
type origin string

const (
	found     origin = "found"
	made      origin = "made"
	madeJSON  origin = "json"  // which MariaDB describes as text
	madeBlank origin = "blank" // for a field that has had no value, and so no type
)

// metadata reads and writes the metadata tables' entries for one feed's table.
type metadata struct {
	transaction
	table tableName
}

func (m metadata) quoted(name string) string { return m.quoteTable(tableName{m.table.schema, name}) }

// missing returns the statements that make any missing metadata table.
func (m metadata) missing(ctx context.Context) (statements []string, err error) {
	for _, t := range [][2]string{
		{columnsTable, "name " + m.KeyType + " NOT NULL, origin varchar(16) NOT NULL, PRIMARY KEY (target, name)"},
		{cursorsTable, "job " + m.KeyType + " NOT NULL, run bigint NOT NULL, last_item bigint NOT NULL, version integer NOT NULL, PRIMARY KEY (target, job)"},
	} {
		columns, err := m.queryTable(ctx, m.Columns, tableName{m.table.schema, t[0]})
		if err != nil {
			return nil, err
		}
		if len(columns) == 0 {
			statements = append(statements, fmt.Sprintf("CREATE TABLE %s (target %s NOT NULL, %s)%s", m.quoted(t[0]), m.KeyType, t[1], m.TableOptions))
		}
	}
	return statements, nil
}

func (m metadata) checkVersion(ctx context.Context) error {
	var version sql.NullInt64
	err := m.conn.QueryRowContext(ctx, "SELECT max(version) FROM "+m.quoted(cursorsTable)+" WHERE target = "+m.parameter(1), m.table.name).Scan(&version)
	if version.Int64 > metadataVersion {
		return feed.Refusef("a newer skitter wrote to the table (format %d); upgrade", version.Int64)
	}
	return err
}

func (m metadata) cursor(ctx context.Context, run feed.Run) (last int64, err error) {
	query := fmt.Sprintf("SELECT last_item FROM %s WHERE target = %s AND job = %s AND run = %s", m.quoted(cursorsTable), m.parameter(1), m.parameter(2), m.parameter(3))
	if err = m.conn.QueryRowContext(ctx, query, m.table.name, run.Job, run.Number).Scan(&last); errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return last, err
}

func (m metadata) setCursor(ctx context.Context, run feed.Run, last int64) error {
	return m.exec(ctx, "INSERT INTO "+m.quoted(cursorsTable)+" (target, job, run, last_item, version) VALUES "+m.tuples(1, 5)+
		m.upsert([]string{"target", "job"}, []string{"run", "last_item", "version"}), m.table.name, run.Job, run.Number, last, metadataVersion)
}

func (m metadata) origins(ctx context.Context) ([][2]string, error) {
	return m.pairs(ctx, "SELECT name, origin FROM "+m.quoted(columnsTable)+" WHERE target = "+m.parameter(1), m.table.name)
}

func (m metadata) setOrigin(ctx context.Context, column string, o origin) error {
	return m.exec(ctx, "INSERT INTO "+m.quoted(columnsTable)+" (target, name, origin) VALUES "+m.tuples(1, 3)+
		m.upsert([]string{"target", "name"}, []string{"origin"}), m.table.name, column, string(o))
}

// clear forgets a table that was dropped. It checks for entries first, because in MySQL even
// deleting nothing locks a gap that other tables' feeds need.
func (m metadata) clear(ctx context.Context) error {
	for _, name := range []string{cursorsTable, columnsTable} {
		from := " FROM " + m.quoted(name) + " WHERE target = " + m.parameter(1)
		entries, err := m.pairs(ctx, "SELECT target, target"+from+" LIMIT 1", m.table.name)
		if err == nil && len(entries) > 0 {
			err = m.exec(ctx, "DELETE"+from, m.table.name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
