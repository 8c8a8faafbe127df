package job

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/plainjson"
)

// detail is the part of a request that has no column of its own.
type detail struct {
	skitter.Request
	Bytes
	RefusedAs  skitter.Fate `json:"refused_as,omitempty"`
	RefusedFor string       `json:"refused_for,omitempty"`
}

// encodeDetail returns nil for a plain GET, which most requests are.
func encodeDetail(e *Entry) ([]byte, error) {
	d := detail{Request: *e.Request, Bytes: BytesOf(e.Request)}
	d.URL, d.CallbackName, d.ErrbackName, d.Referer, d.Depth, d.Priority = "", "", "", "", 0, 0
	if d.Method == http.MethodGet {
		d.Method = ""
	}
	if e.Refusal != nil && (e.Request.ErrbackName != "" || slices.Contains(RetriedFates, e.Refusal.Fate)) {
		d.RefusedAs, d.RefusedFor = e.Refusal.Fate, e.Refusal.Reason
	}
	if reflect.ValueOf(&d).Elem().IsZero() {
		return nil, nil
	}
	return plainjson.Marshal(d) // escaping would change the spelling of Data
}

// selectEntry takes the id of the request's latest attempt, then its own.
const selectEntry = `SELECT coalesce(r.parent, 0), r.url, r.callback, coalesce(r.errback, ''), r.depth, r.priority,
	coalesce(r.referer, ''), r.detail, coalesce(a.retries, 0), a.redirects
	FROM requests r LEFT JOIN attempts a ON a.id = ? WHERE r.id = ?`

func scanEntry(row *sql.Row, id int64) (*Entry, error) {
	d := &detail{Request: skitter.Request{Method: http.MethodGet}}
	e := &Entry{ID: id, Request: &d.Request}
	var rest, redirects []byte
	err := row.Scan(&e.Parent, &d.URL, &d.CallbackName, &d.ErrbackName, &d.Depth, &d.Priority, &d.Referer, &rest, &d.Retries, &redirects)
	if err == nil && rest != nil {
		err = json.Unmarshal(rest, d)
	}
	if err == nil && redirects != nil {
		err = json.Unmarshal(redirects, &d.Redirects)
	}
	if err != nil {
		return nil, fmt.Errorf("request %d: %w", id, err)
	}
	d.Restore(e.Request)
	if d.RefusedAs != "" {
		e.Refusal = &skitter.Refusal{Fate: d.RefusedAs, Reason: d.RefusedFor}
	}
	return e, nil
}

// maxItemsRead bounds the memory of one read of the item log.
const maxItemsRead = 4 << 20

var errEnough = errors.New("enough rows")

// readItems returns the first of the items with after < id <= last.
func readItems(db querier, after, last int64, limit int) ([]skitter.FeedItem, error) {
	var items []skitter.FeedItem
	size := 0
	err := each(db, func(rows *sql.Rows) error {
		var item skitter.FeedItem
		if err := rows.Scan(&item.ID, &item.Type, &item.Key, &item.Request, &item.JSON, &item.Partial); err != nil {
			return err
		}
		items = append(items, item)
		size += len(item.JSON)
		if size > maxItemsRead {
			return errEnough
		}
		return nil
	}, `SELECT id, type, coalesce(key, ''), request, json, partial FROM items WHERE id > ? AND id <= ? ORDER BY id LIMIT ?`, after, last, limit)
	if errors.Is(err, errEnough) {
		err = nil
	}
	return items, err
}
