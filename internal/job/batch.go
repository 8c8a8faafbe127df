package job

import (
	"encoding/json"
	"maps"

	"github.com/skitter/skitter"
)

const (
	rowSize            = 128     // an estimate of a small row's memory
	fullBatchSize      = 1 << 20 // a batch this large is written without waiting
	countSize          = 64      // an estimate of a count's JSON
	fullBatchCallbacks = 256     // each keeps a whole response alive
)

// A batch is the commits that one transaction writes.
type batch struct {
	requests []requestRow
	attempts []attemptRow
	fates    []fateRow
	items    []itemRow
	state    map[string]json.RawMessage
	cookies  map[[2]string][]byte // by session and domain
	durable  []func()
	size     int
}

type requestRow struct {
	entry       *Entry
	slot        string
	fingerprint skitter.Fingerprint
	unfiltered  bool
}

type attemptRow struct {
	id, at int64
	entry  *Entry
	*Step
}

type fateRow struct {
	request, at int64
	Outcome
	firstItem, items int64
	drops            []Drop
}

type itemRow struct {
	request int64
	Item
}

func (b *batch) addState(values map[string]json.RawMessage) {
	if b.state == nil {
		b.state = map[string]json.RawMessage{}
	}
	maps.Copy(b.state, values)
	for key, value := range values {
		b.size += len(key) + len(value)
	}
}

func (b *batch) addCookies(changes []Cookies) {
	for _, c := range changes {
		if b.cookies == nil {
			b.cookies = map[[2]string][]byte{}
		}
		b.cookies[[2]string{c.Session, c.Domain}] = c.JSON
		b.size += len(c.JSON)
	}
}

func (b *batch) write(w *rowWriter, run int) {
	insert(w, "requests", b.requests, func(row *requestRow, to []any) []any {
		r := row.entry.Request
		return append(to, row.entry.ID, int64(run), orNull(row.entry.Parent), r.URL, r.CallbackName, orNull(r.ErrbackName),
			int64(r.Depth), int64(r.Priority), row.slot, orNull(r.Referer), blobIf(!row.unfiltered, &row.fingerprint),
			w.text(encodeDetail(row.entry)))
	})
	w.attempts(b.attempts)
	insert(w, "fates", b.fates, func(row *fateRow, to []any) []any {
		var drops any
		if len(row.drops) > 0 {
			drops = w.text(json.Marshal(row.drops))
		}
		return append(to, row.request, row.at, string(row.Fate), orNull(int64(row.Status)), orNull(row.Reason), row.Failed,
			orNull(row.FinalURL), blobIf(row.Final != nil, row.Final), row.items, orNull(row.firstItem), drops)
	})
	insert(w, "items", b.items, func(row *itemRow, to []any) []any {
		return append(to, row.ID, int64(run), row.request, row.Type, orNull(row.Key), blobIf(row.Key != "", &row.Identity), string(row.JSON), row.Partial)
	})
	for key, value := range b.state {
		w.exec(`REPLACE INTO state VALUES (?, ?)`, key, string(value))
	}
	for key, data := range b.cookies {
		if data == nil {
			w.exec(`DELETE FROM cookies WHERE session = ? AND domain = ?`, key[0], key[1])
		} else {
			w.exec(`REPLACE INTO cookies VALUES (?, ?, ?)`, key[0], key[1], string(data))
		}
	}
}

func (w *rowWriter) attempts(rows []attemptRow) {
	insert(w, "attempts", rows, func(row *attemptRow, to []any) []any {
		var notBefore, redirects any
		if !row.NotBefore.IsZero() {
			notBefore = row.NotBefore.UnixMilli() + 1 // rounded up, so that the wait is never cut short
		}
		if len(row.Redirects) > 0 {
			redirects = w.text(json.Marshal(row.Redirects))
		}
		return append(to, row.id, row.entry.ID, row.at, string(row.Kind), row.URL, orNull(row.Status), row.Reason,
			row.Retries, redirects, row.Slot, row.Priority, notBefore)
	})
}

func blobIf(present bool, f *skitter.Fingerprint) any {
	if !present {
		return nil
	}
	return f[:]
}
