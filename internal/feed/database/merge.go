package database

import (
	"context"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/feed"
)

// MySQL's upsert takes whichever row any unique index finds. An owner's index can find
// another key's: by default it overlooks case and accents, on long text it covers only
// a prefix, and it may be on a generated column. So an upsert leaves a row's key as it
// is, and each item is then looked for under its own.

// mayMerge reports whether the table has such an index.
func (t *table) mayMerge() bool {
	return t.OnDuplicateKey && slices.ContainsFunc(t.uniques, func(index []*tableColumn) bool {
		return len(index) > 1 || index[0] == nil || index[0].name != keyColumn && index[0].name != rowColumn
	})
}

// checkUnmerged refuses the first of k's rows that the table lacks after its upsert.
func (in *inserter) checkUnmerged(ctx context.Context, k *upsertGroup) error {
	var keys [][]any
	for row := range slices.Chunk(k.args, len(k.args)/k.rows) {
		if key := in.keyOf(k, row); !slices.Contains(key, nil) {
			keys = append(keys, key)
		}
	}
	if n, err := in.countRows(ctx, k, keys); err != nil || n >= len(keys) {
		return err
	}
	for _, key := range keys {
		if n, err := in.countRows(ctx, k, [][]any{key}); err != nil {
			return err
		} else if n == 0 {
			return feed.Refusef("a unique index takes the item with the key %.80v for another key's row; keep only an index on all of the key, "+
				"whose text is COLLATE utf8mb4_bin, and with JOBDIR run again", key)
		}
	}
	return nil
}

func (in *inserter) keyOf(k *upsertGroup, row []any) (key []any) {
	if k.usesKeyColumn() {
		return row[len(row)-1:]
	}
	for _, c := range k.index {
		key = append(key, row[slices.Index(in.columns, in.table.quote(c.name))])
	}
	return key
}

// countRows compares twice: as the index does, for speed, and then byte by byte.
func (in *inserter) countRows(ctx context.Context, k *upsertGroup, keys [][]any) (n int, err error) {
	if len(keys) == 0 {
		return 0, nil
	}
	t := in.table
	var indexed, exact []string
	for _, c := range k.index {
		name := t.quote(c.name)
		indexed = append(indexed, name)
		if c.class == text {
			name = "CAST(CONVERT(" + name + " USING utf8mb4) AS BINARY)"
		}
		exact = append(exact, name)
	}
	among := ") IN (" + t.tuples(len(keys), len(k.index)) + ")"
	query := "SELECT count(*) FROM " + t.quoteTable(t.table) + " WHERE (" + strings.Join(indexed, ", ") + among + " AND (" + strings.Join(exact, ", ") + among
	args := slices.Repeat(slices.Concat(keys...), 2)
	if run := in.sink.target.Run; !k.partial { // or an earlier run's row would do
		query, args = query+" AND "+jobColumn+" = ? AND "+runColumn+" = ?", append(args, run.Job, run.Number)
	}
	err = t.conn.QueryRowContext(ctx, query, args...).Scan(&n)
	return n, err
}
