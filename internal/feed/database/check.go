package database

import (
	"context"
	"fmt"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
)

// checkRights tries, with no rows, each kind of statement that a write to target will
// need, so that a missing right shows before the crawl. Definitions are those of the
// metadata tables that do not exist yet. The caller must roll the transaction back.
func (t *table) checkRights(ctx context.Context, definitions []string, target feed.Target) error {
	for _, name := range target.Fields {
		t.need(name, t.TypeName(column.Type{Kind: column.Text}))
	}
	t.needRunColumns()
	index := t.keyColumns(target.Run.Key, target.Feed.Fields)
	unindexed := false
	if index != nil && !t.isUnique(index) {
		index = []*tableColumn{t.need(keyColumn, t.KeyType)}
		unindexed = !t.isUnique(index)
	}
	definitions = append(definitions, t.definitions()...)
	if unindexed && !t.CommitsDDL {
		definitions = append(definitions, t.keyIndex())
	}
	for _, statement := range definitions {
		if err := t.try(ctx, statement); err != nil {
			return fmt.Errorf("preparing the table: %w", err)
		}
	}
	if t.CommitsDDL && len(definitions) > 0 {
		return nil // they were only prepared, so what follows has nothing to name
	}
	run := t.quote(t.find(runColumn).name)
	insert := "INSERT INTO " + t.quoteTable(t.table) + " (" + run + ") SELECT 0 LIMIT 0"
	if index != nil {
		if err := t.allowUpserts(ctx); err != nil {
			return err
		}
		insert += t.upsert(t.quoteAll(index), []string{run})
	}
	statements := []string{insert, "INSERT INTO " + t.quoted(cursorsTable) + " (run) SELECT 0 LIMIT 0" + t.upsert([]string{"target", "job"}, []string{"run"})}
	origins, err := t.origins(ctx)
	if len(origins) == 0 {
		statements = append(statements, "INSERT INTO "+t.quoted(columnsTable)+" (origin) SELECT '' LIMIT 0"+t.upsert([]string{"target", "name"}, []string{"origin"}))
	}
	for i := 0; err == nil && i < len(statements); i++ {
		err = t.try(ctx, statements[i])
	}
	return err
}

// try runs a statement, or in MySQL only prepares it, which also checks the rights. Running
// it there would commit DDL, and MariaDB wants every NOT NULL column even in an empty insert.
func (t *table) try(ctx context.Context, statement string) error {
	if !t.CommitsDDL {
		return t.exec(ctx, statement)
	}
	prepared, err := t.conn.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	return prepared.Close()
}
