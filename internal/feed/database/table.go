package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
)

// The columns that skitter fills itself.
const (
	keyColumn     = "_key"
	jobColumn     = "_job"
	runColumn     = "_run"
	startedColumn = "_run_started"
	rowColumn     = "_row" // where the dialect has a RowType
)

// maxColumns is a little under InnoDB's limit, the lowest of the dialects'.
const maxColumns = 1000

// A table is the feed's table as one transaction sees it.
type table struct {
	metadata
	columns []*tableColumn
	uniques [][]*tableColumn
	added   []*tableColumn // columns that it is yet to gain
	strict  bool           // SQLite's STRICT
}

func describe(ctx context.Context, m metadata) (*table, error) {
	t := &table{metadata: m}
	columns, err := m.queryTable(ctx, m.Columns, m.table)
	if err != nil || len(columns) == 0 {
		return t, err
	}
	if m.local {
		if err := m.conn.QueryRowContext(ctx, "SELECT strict FROM pragma_table_list(?)", m.table.name).Scan(&t.strict); err != nil {
			return nil, err
		}
	}
	for _, described := range columns {
		c := m.newColumn(described[0], described[1])
		c.strict = t.strict
		t.columns = append(t.columns, c)
	}
	if m.Unsafe != "" {
		if reasons, err := m.queryTable(ctx, m.Unsafe, m.table); err != nil {
			return nil, err
		} else if len(reasons) > 0 {
			return nil, feed.Refusef("%s; %s", reasons[0][0], reasons[0][1])
		}
	}
	parts, err := m.queryTable(ctx, m.Uniques, m.table)
	for i, part := range parts {
		if i == 0 || part[0] != parts[i-1][0] {
			t.uniques = append(t.uniques, nil)
		}
		last := &t.uniques[len(t.uniques)-1]
		*last = append(*last, t.find(part[1])) // nil for an expression
	}
	return t, err
}

func (t *table) exists() bool { return len(t.columns) > len(t.added) }

// filled counts the columns that items have filled, in this write or an earlier one.
func (t *table) filled() (n int) {
	for _, c := range t.columns {
		if c.origin != "" {
			n++
		}
	}
	return n
}

// find ignores letter case, as SQL does, unless a column has just that name.
func (t *table) find(name string) (match *tableColumn) {
	for _, c := range t.columns {
		if c.name == name {
			return c
		}
		if strings.EqualFold(c.name, name) {
			match = c
		}
	}
	return match
}

// isUnique reports whether an index is on exactly these columns.
func (t *table) isUnique(columns []*tableColumn) bool {
	return !slices.Contains(columns, nil) && slices.ContainsFunc(t.uniques, func(index []*tableColumn) bool { return sameColumns(index, columns) })
}

func sameColumns(a, b []*tableColumn) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(c *tableColumn) bool { return !slices.Contains(b, c) })
}

// need returns a column, planning to add it if it is not there.
func (t *table) need(name, sqlType string) *tableColumn {
	c := t.find(name)
	if c == nil {
		c = t.newColumn(name, sqlType)
		t.columns, t.added = append(t.columns, c), append(t.added, c)
	}
	return c
}

// typeFor returns the type of a new column.
func (t *table) typeFor(values column.Type) string {
	if name := t.TypeName(values); !t.strict || name == "TEXT" || name == "REAL" {
		return name
	}
	return "ANY" // a STRICT table has no BOOLEAN, and its INTEGER could not take 2.5 later
}

// definitions returns the statements that add the planned columns.
func (t *table) definitions() (statements []string) {
	name := t.quoteTable(t.table)
	var columns []string
	for _, c := range t.added {
		columns = append(columns, t.quote(c.name)+" "+c.sqlType)
	}
	switch {
	case len(columns) == 0:
		return nil
	case !t.exists():
		if t.RowType != "" {
			columns = append(columns, rowColumn+" "+t.RowType)
		}
		return []string{"CREATE TABLE " + name + " (" + strings.Join(columns, ", ") + ")" + t.TableOptions}
	case !t.local:
		return []string{"ALTER TABLE " + name + " ADD COLUMN " + strings.Join(columns, ", ADD COLUMN ")}
	}
	for _, c := range columns {
		statements = append(statements, "ALTER TABLE "+name+" ADD COLUMN "+c)
	}
	return statements
}

// refreshJSONColumns reads the types of the json columns again, because MariaDB creates them as text.
func (t *table) refreshJSONColumns(ctx context.Context) error {
	if !slices.ContainsFunc(t.columns, func(c *tableColumn) bool { return c.class == binaryDocument }) {
		return nil
	}
	columns, err := t.queryTable(ctx, t.Columns, t.table)
	for _, described := range columns {
		if c := t.find(described[0]); c != nil && c.class == binaryDocument && described[1] != "json" {
			c.class = document
		}
	}
	return err
}

// keyIndex returns the statement that makes keyColumn unique.
func (t *table) keyIndex() string {
	statement := "ALTER TABLE " + t.quoteTable(t.table) + " ADD UNIQUE"
	if t.local {
		// An index keeps its name when its table is renamed, so each needs a new one.
		statement = "CREATE UNIQUE INDEX " + t.quote(t.table.name+keyColumn+"_"+rand.Text()[:8]) + " ON " + t.quoteTable(t.table)
	}
	return statement + " (" + t.quote(keyColumn) + ")"
}

// allowUpserts changes what would keep the table's rows from being updated.
func (t *table) allowUpserts(ctx context.Context) error {
	if t.BeforeUpsert == "" {
		return nil
	}
	statements, err := t.queryTable(ctx, t.BeforeUpsert, t.table)
	for _, s := range statements {
		if err := t.exec(ctx, s[0]); err != nil {
			return fmt.Errorf("%s; have its owner run %s: %w", s[1], s[0], err)
		}
	}
	return err
}

// keyColumns returns the columns of a key's fields, with nil for one that is absent.
func (t *table) keyColumns(fields []string, chosen []skitter.FeedField) (columns []*tableColumn) {
	for _, name := range fields {
		if i := slices.IndexFunc(chosen, func(f skitter.FeedField) bool { return f.Name == name }); i >= 0 {
			name = cmp.Or(chosen[i].As, name)
		}
		columns = append(columns, t.find(name))
	}
	return columns
}

// needRunColumns plans the columns that say which run wrote a row.
func (t *table) needRunColumns() {
	t.need(jobColumn, t.KeyType)
	t.need(runColumn, "integer")
	t.need(startedColumn, t.TimeType)
}

func (t *table) quoteAll(columns []*tableColumn) (names []string) {
	for _, c := range columns {
		names = append(names, t.quote(c.name))
	}
	return names
}

func (d *Dialect) checkField(name string) error {
	err := d.checkName(name)
	if slices.Contains([]string{keyColumn, jobColumn, runColumn, startedColumn}, strings.ToLower(name)) {
		err = errors.New("skitter fills that column itself")
	}
	if err != nil {
		return feed.Refusef("the field %.80q cannot name a column: %w; rename it with the feed's fields", name, err)
	}
	return nil
}
