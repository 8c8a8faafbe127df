package database

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/feed"
)

// A statement ends at the first row that passes a limit.
const (
	statementRows       = 500
	statementParameters = 30_000
	statementBytes      = 1 << 20
)

// pending is the rows of the next statement.
type pending struct {
	args        []any
	rows, bytes int
	first, last int64     // their items
	prepared    *sql.Stmt // for one row, in a local database
}

// An inserter turns a batch's items into rows. Each has the batch's fields, NULL
// for the other columns that items have filled, the run, and perhaps a key.
type inserter struct {
	*batch
	columns  []string // quoted, without the key
	constant []any    // the values after the fields'
	values   [][]byte
}

func (b *batch) insert(ctx context.Context) error {
	in, err := b.newInserter()
	if err != nil {
		return err
	}
	defer in.close()
	for item, err := range b.items {
		if err == nil {
			err = in.add(ctx, item)
		}
		if err != nil {
			return err
		}
	}
	for _, k := range b.keys {
		if err := in.flush(ctx, k); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) newInserter() (*inserter, error) {
	t, run, in := b.table, b.sink.target.Run, &inserter{batch: b}
	for _, c := range b.fieldColumns {
		in.columns = append(in.columns, t.quote(c.name))
	}
	for _, c := range t.columns {
		if c.origin != "" && !slices.Contains(b.fieldColumns, c) {
			in.columns, in.constant = append(in.columns, t.quote(c.name)), append(in.constant, nil)
		}
	}
	started := t.find(startedColumn)
	at, ok := started.fit(fmt.Appendf(nil, "%q", run.Started.UTC().Format(time.RFC3339)))
	if !ok {
		return nil, feed.Refusef("its column %s is %s; make it %s", startedColumn, started.sqlType, t.TimeType)
	}
	in.columns = append(in.columns, t.quote(t.find(jobColumn).name), t.quote(t.find(runColumn).name), t.quote(started.name))
	in.constant = append(in.constant, run.Job, run.Number, at)
	return in, nil
}

func (in *inserter) add(ctx context.Context, item feed.Item) error {
	k := in.upsertGroup(item)
	in.values = in.fields.Values(in.values, item)
	for i, value := range in.values {
		if value == nil {
			k.args = append(k.args, nil)
			continue
		}
		c := in.fieldColumns[i]
		arg, ok := c.fit(in.withoutNUL(value, item, c))
		if !ok {
			err := feed.Refusef("%s: %s does not fit the column %q, which is %s; alter the column or leave the field out, and with JOBDIR run again",
				nameOf(item), excerpt(value), c.name, c.sqlType)
			if c.isOurs() {
				return misfitError{err, strings.ToLower(c.name)}
			}
			return err
		}
		k.args = append(k.args, arg)
	}
	k.args = append(k.args, in.constant...)
	if k.usesKeyColumn() {
		k.args = append(k.args, in.key(item, k))
	}
	if k.rows == 0 {
		k.first = item.ID
	}
	k.rows, k.bytes, k.last = k.rows+1, k.bytes+len(item.JSON), item.ID
	if in.table.local || k.rows >= statementRows || len(k.args) >= statementParameters || k.bytes >= statementBytes {
		return in.flush(ctx, k)
	}
	return nil
}

func (k *upsertGroup) usesKeyColumn() bool {
	return len(k.index) == 1 && strings.EqualFold(k.index[0].name, keyColumn)
}

// key returns the value of keyColumn. The spider's key is unique across types
// of item, and a type's own only within it.
func (in *inserter) key(item feed.Item, k *upsertGroup) string {
	key := item.Key
	if !slices.Equal(k.fields, in.sink.target.Run.Key) {
		key = item.Type + key
	}
	if len(key) > 255 {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key)))
	}
	return key
}

// withoutNUL replaces a character that the database can hold in no column.
func (in *inserter) withoutNUL(value []byte, item feed.Item, c *tableColumn) []byte {
	if !in.table.NoNUL || !bytes.Contains(value, []byte(`\u0000`)) {
		return value
	}
	replaced := strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`).Replace(string(value))
	if s := in.sink; replaced != string(value) && !s.warned[c.name] {
		s.warned[c.name] = true
		s.target.Logger.Warn("the database cannot hold the character NUL, so in this column it becomes U+FFFD", "table", s.name.name, "column", c.name, "first", nameOf(item))
	}
	return []byte(replaced)
}

func (in *inserter) statement(k *upsertGroup, rows int) string {
	t, columns := in.table, in.columns
	if k.usesKeyColumn() {
		columns = append(slices.Clip(columns), t.quote(k.index[0].name))
	}
	statement := "INSERT INTO " + t.quoteTable(t.table) + " (" + strings.Join(columns, ", ") + ") VALUES " + t.tuples(rows, len(columns))
	if k.index == nil {
		return statement
	}
	key := t.quoteAll(k.index)
	if k.partial {
		return statement + t.unlessPresent(key)
	}
	return statement + t.upsert(key, slices.DeleteFunc(slices.Clone(in.columns), func(name string) bool { return slices.Contains(key, name) }))
}

func (in *inserter) flush(ctx context.Context, k *upsertGroup) (err error) {
	if k.rows == 0 {
		return nil
	}
	if in.table.local && k.prepared == nil {
		if k.prepared, err = in.table.conn.PrepareContext(ctx, in.statement(k, 1)); err != nil {
			return err
		}
	}
	if in.table.local {
		// Watching ctx would cost a goroutine a row, and reading the items does.
		_, err = k.prepared.ExecContext(context.WithoutCancel(ctx), k.args...)
	} else {
		err = in.execute(ctx, k, k.args, k.rows)
	}
	if err == nil && k.index != nil && in.table.mayMerge() {
		err = in.checkUnmerged(ctx, k)
	}
	switch {
	case err != nil && k.first == k.last:
		return fmt.Errorf("item %d: %w", k.first, err)
	case err != nil:
		return fmt.Errorf("items %d to %d: %w", k.first, k.last, err)
	}
	k.args, k.rows, k.bytes = k.args[:0], 0, 0
	return nil
}

// execute sends some rows in one statement. PostgreSQL refuses that if its owner's index
// takes two of them for the same, as citext does with "a" and "A". They are then sent
// in halves, so that the later replaces the earlier as it would across statements.
func (in *inserter) execute(ctx context.Context, k *upsertGroup, args []any, rows int) error {
	t := in.table
	if rows == 1 || k.index == nil || k.usesKeyColumn() || t.OnDuplicateKey {
		return t.exec(ctx, in.statement(k, rows), args...)
	}
	err := t.exec(ctx, "SAVEPOINT rows")
	if err == nil {
		err = t.exec(ctx, in.statement(k, rows), args...)
	}
	if err == nil {
		return t.exec(ctx, "RELEASE rows")
	}
	const cardinalityViolation = "21000"
	if t.State(err) != cardinalityViolation {
		return err
	}
	half := rows / 2
	cut := half * (len(args) / rows)
	if err := t.exec(ctx, "ROLLBACK TO rows; RELEASE rows"); err != nil {
		return err
	}
	if err := in.execute(ctx, k, args[:cut], half); err != nil {
		return err
	}
	return in.execute(ctx, k, args[cut:], rows-half)
}

func (in *inserter) close() {
	for _, k := range in.keys {
		if k.prepared != nil {
			k.prepared.Close()
		}
	}
}

func nameOf(item feed.Item) string {
	return strings.TrimSpace(fmt.Sprintf("item %d %s", item.ID, excerpt([]byte(item.Key))))
}

func excerpt(value []byte) string {
	const most = 80
	if len(value) <= most {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:most]), "") + "…"
}
