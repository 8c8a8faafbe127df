package job

import (
	"database/sql"
	"encoding/json"
	"maps"

	"github.com/skitter/skitter"
)

const (
	rowSize            = 128               // an estimate of a small row's memory
	fullBatchSize      = 2 << 20           // a batch this large is written without waiting
	maxBatchSize       = 2 * fullBatchSize // and past this, commits wait for the writer
	fullBatchCallbacks = 256               // each keeps a whole response alive
)

// A batch is the commits that one transaction writes.
type batch struct {
	requests []requestRow
	attempts []attemptRow
	fates    []fateRow
	items    []itemRow
	drops    []dropRow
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
}

type itemRow struct {
	request int64
	Item
}

type dropRow struct {
	request int64
	Drop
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

func (b *batch) write(tx *sql.Tx, run int) error {
	w := rowWriter{tx: tx}
	for i := range b.requests {
		row := &b.requests[i]
		r := row.entry.Request
		w.exec(`INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			row.entry.ID, run, orNull(row.entry.Parent), r.URL, r.CallbackName, orNull(r.ErrbackName), r.Depth, r.Priority,
			row.slot, orNull(r.Referer), blobIf(!row.unfiltered, &row.fingerprint), w.text(encodeDetail(row.entry)))
	}
	for _, row := range b.attempts {
		w.attempt(row.id, row.entry.ID, row.at, row.Step)
	}
	for _, row := range b.fates {
		w.exec(`INSERT INTO fates VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, row.request, row.at, string(row.Fate), orNull(row.Status),
			orNull(row.Reason), row.Failed, orNull(row.FinalURL), blobIf(row.Final != nil, row.Final))
	}
	for i := range b.items {
		row := &b.items[i]
		w.exec(`INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)`, row.ID, run, row.request, row.Type,
			orNull(row.Key), blobIf(row.Key != "", &row.Identity), string(row.JSON))
	}
	for _, row := range b.drops {
		w.exec(`INSERT INTO drops VALUES (?, ?, ?)`, row.request, row.Invalid, row.Reason)
	}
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
	return w.err
}

// A rowWriter prepares a statement once for a run of rows, and keeps the first error.
type rowWriter struct {
	tx        *sql.Tx
	query     string
	statement *sql.Stmt // closed with the transaction
	err       error
}

func (w *rowWriter) exec(query string, args ...any) {
	if w.err == nil && query != w.query {
		w.query = query
		w.statement, w.err = w.tx.Prepare(query)
	}
	if w.err == nil {
		_, w.err = w.statement.Exec(args...)
	}
}

func (w *rowWriter) attempt(id, request, at int64, s *Step) {
	var notBefore, redirects any
	if !s.NotBefore.IsZero() {
		notBefore = s.NotBefore.UnixMilli() + 1 // rounded up: it is a floor
	}
	if len(s.Redirects) > 0 {
		redirects = w.text(json.Marshal(s.Redirects))
	}
	w.exec(`INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, id, request, at, string(s.Kind), s.URL,
		orNull(s.Status), s.Reason, s.Retries, redirects, s.Slot, s.Priority, notBefore)
}

func (w *rowWriter) text(data []byte, err error) any {
	if w.err == nil {
		w.err = err
	}
	return orNull(string(data))
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func blobIf(present bool, f *skitter.Fingerprint) any {
	if !present {
		return nil
	}
	return f[:]
}
