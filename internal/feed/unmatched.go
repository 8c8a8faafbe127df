package feed

import (
	"log/slog"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
)

// unmatched holds the fields and types that a feed asks for and no item has had yet,
// which are probably misspelt. Its methods do nothing on nil.
type unmatched struct {
	fields, types []string
	anyItem       bool
}

func newUnmatched(f skitter.Feed) *unmatched {
	u := &unmatched{types: slices.Clone(f.ItemTypes)}
	for _, field := range f.Fields {
		u.fields = append(u.fields, field.Name)
	}
	return u
}

func (u *unmatched) see(item Item) {
	if u == nil {
		return
	}
	u.anyItem = true
	u.types = slices.DeleteFunc(u.types, func(t string) bool { return t == item.Type })
	if len(u.fields) == 0 {
		return
	}
	for name := range format.Members(item.JSON) {
		u.fields = slices.DeleteFunc(u.fields, func(field string) bool { return field == string(name) })
	}
}

func (u *unmatched) warn(log *slog.Logger, feed string) {
	if u == nil || !u.anyItem {
		return
	}
	if len(u.fields) > 0 {
		log.Warn("a feed asks for fields that no item had", "feed", feed, "fields", u.fields)
	}
	if len(u.types) > 0 {
		log.Warn("a feed asks for types that no item had", "feed", feed, "item_types", u.types)
	}
}
