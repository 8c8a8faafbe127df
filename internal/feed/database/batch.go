package database

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/column"
	"github.com/skitter/skitter/internal/feed/format"
)

// A batch is the items of one write. It reads them twice, first to find the columns
// that they need and then to insert them, so that few are in memory at a time.
type batch struct {
	sink         *sink
	table        *table
	items        feed.Items
	fields       *column.Survey
	fieldColumns []*tableColumn          // of each field
	keys         map[string]*upsertGroup // by whether items are partial, and the names of their key's fields
	names        []byte                  // scratch
	last         int64
}

// An upsertGroup is the items that have the same key fields, and so share a statement.
type upsertGroup struct {
	fields  []string       // in the items; none for items without a key
	index   []*tableColumn // the unique columns that find their rows
	partial bool           // the items add rows, and replace none
	pending
}

func (b *batch) upsertGroup(item feed.Item) *upsertGroup {
	b.names = strconv.AppendBool(b.names[:0], item.Partial)
	for name := range format.Members([]byte(item.Key)) {
		b.names = append(append(b.names, name...), 0)
	}
	k := b.keys[string(b.names)]
	if k == nil {
		k = &upsertGroup{partial: item.Partial}
		for name := range format.Members([]byte(item.Key)) {
			k.fields = append(k.fields, string(name))
		}
		b.keys[string(b.names)] = k
	}
	return k
}

func (b *batch) survey() error {
	b.fields, b.keys = column.NewSurvey(b.sink.target.Fields), map[string]*upsertGroup{}
	for item, err := range b.items {
		if err != nil {
			return err
		}
		if err := b.fields.Add(item); err != nil || len(b.fields.Fields) > maxColumns {
			return feed.Refusef("item %d brings the table past %d columns; choose some with the feed's fields", item.ID, maxColumns)
		}
		b.upsertGroup(item)
		b.last = item.ID
	}
	return nil
}

// prepareTable gives each field a column that holds its values, and each key an
// index. Where DDL commits, a crash may come after any step, and the next write
// takes the remaining ones.
func (b *batch) prepareTable(ctx context.Context) error {
	t := b.table
	origins, err := t.origins(ctx)
	if err != nil {
		return err
	}
	for _, entry := range origins {
		if c := t.find(entry[0]); c != nil {
			c.setOrigin(origin(entry[1]))
		}
	}
	for _, field := range b.fields.Fields {
		c, err := b.columnFor(ctx, field)
		if err != nil {
			return err
		}
		b.fieldColumns = append(b.fieldColumns, c)
	}
	if len(t.added) > 0 && t.filled() > maxColumns {
		return feed.Refusef("the field %.80q brings the table past %d columns; choose some with the feed's fields", t.added[len(t.added)-1].name, maxColumns)
	}
	keyed, unindexed := false, false
	for _, k := range b.keys {
		if k.index, err = b.indexOf(k.fields); err != nil {
			return err
		}
		keyed = keyed || k.index != nil
		unindexed = unindexed || k.index != nil && !t.isUnique(k.index)
	}
	t.needRunColumns()
	statements := t.definitions()
	if unindexed {
		statements = append(statements, t.keyIndex())
	}
	for _, statement := range statements {
		if err := t.exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := t.refreshJSONColumns(ctx); err != nil || !keyed {
		return err
	}
	return t.allowUpserts(ctx)
}

// columnFor returns a field's column, which it plans to add or widens if need be.
func (b *batch) columnFor(ctx context.Context, field column.Field) (*tableColumn, error) {
	t := b.table
	if err := t.checkField(field.Name); err != nil {
		return nil, err
	}
	// An older table may have no primary key, and a field of that name instead.
	if c := t.find(field.Name); t.RowType != "" && strings.EqualFold(field.Name, rowColumn) && (c == nil || c.origin == "") {
		return nil, feed.Refusef("the field %q cannot name a column: skitter fills that column itself; rename it with the feed's fields", field.Name)
	}
	needsText := b.sink.needsText[strings.ToLower(field.Name)]
	if needsText && field.Type.Kind != column.JSON {
		field.Type = column.Type{Kind: column.Text}
	}
	c := t.need(field.Name, t.typeFor(field.Type))
	if i := slices.Index(b.fieldColumns, c); i >= 0 {
		return nil, feed.Refusef("the fields %q and %q would share a column; rename one with the feed's fields", b.fields.Fields[i].Name, field.Name)
	}
	o := cmp.Or(c.origin, found)
	if slices.Contains(t.added, c) || c.origin == madeBlank {
		o = originOf(field.Type)
	}
	wider, widens := c.widened(field.Type)
	widens = widens && !t.local // SQLite's columns take any number
	if needsText && c.isOurs() {
		wider, widens = column.Type{Kind: column.Text}, true
	}
	if widens {
		if err := b.retype(ctx, c, wider); err != nil {
			return nil, err
		}
	}
	if o == c.origin {
		return c, nil
	}
	c.setOrigin(o)
	return c, t.setOrigin(ctx, c.name, o)
}

func originOf(t column.Type) origin {
	switch t.Kind {
	case column.Null:
		return madeBlank
	case column.JSON:
		return madeJSON
	}
	return made
}

// indexOf returns the columns that identify a row: the key's own if the table's
// owner made those unique, and otherwise keyColumn.
func (b *batch) indexOf(fields []string) (index []*tableColumn, err error) {
	if len(fields) == 0 {
		return nil, nil
	}
	t := b.table
	index = t.keyColumns(fields, b.sink.target.Feed.Fields)
	unfilled := func(c *tableColumn) bool { return c == nil || c.origin == "" }
	if !t.isUnique(index) || slices.ContainsFunc(index, unfilled) {
		index = []*tableColumn{t.need(keyColumn, t.KeyType)}
	}
	for _, other := range t.uniques {
		if t.OnDuplicateKey && !slices.ContainsFunc(other, unfilled) && slices.ContainsFunc(index, func(c *tableColumn) bool { return !slices.Contains(other, c) }) {
			return nil, feed.Refusef("its unique index on %q is not on the items' key (%s), so one item could replace another; drop the index, or make those fields the key",
				other[0].name, strings.Join(fields, ", "))
		}
	}
	return index, nil
}
