package job

import (
	"database/sql"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/skitter/skitter/internal/job/frontier"
)

// Begin implements [Store].
func (j *Local) Begin(listener Listener) error {
	j.listener = listener
	if err := j.db.transact(j.writeBeginning); err != nil {
		return j.db.explain(err)
	}
	j.resume = nil
	j.startWriter()
	return j.db.explain(j.queuePending())
}

func (j *Local) writeBeginning(w *rowWriter) {
	now := time.Now().UnixMilli()
	w.exec(`UPDATE job SET spider = ?, args = ?, key = ?`,
		j.options.Spider, w.text(json.Marshal(j.options.Args)), w.text(json.Marshal(j.options.Key)))
	if j.resume.isNew {
		w.exec(`INSERT INTO runs (run, status, started, updated, first_request, first_item) VALUES (?, ?, ?, ?, ?, ?)`,
			j.run.Number, string(Running), j.run.Started.UnixMilli(), now, j.firstRequest, j.firstItem)
		w.exec(`DELETE FROM seen`)
		w.exec(`PRAGMA user_version = ` + strconv.Itoa(Format))
	}
	limit := sql.NullInt64{Int64: j.itemLimit, Valid: j.itemLimit != math.MaxInt64}
	w.exec(`UPDATE runs SET status = ?, reason = '', error = '', item_limit = ?, feeds = ? WHERE run = ?`,
		string(Running), limit, w.text(json.Marshal(j.trimming.feeds)), j.run.Number)
	j.reopen(w, now)
	j.dropOldRuns(w)
	j.saveProgress(w, j.counts, j.pending, nil)
}

// queuePending gives the listener each request that has no fate, with the slot and priority
// of its latest attempt.
func (j *Local) queuePending() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending = 0
	return each(j.db.read, func(rows *sql.Rows) error {
		var t frontier.Ticket
		var attempt, notBefore sql.NullInt64
		if err := rows.Scan(&t.ID, &t.Slot, &t.Priority, &attempt, &notBefore); err != nil {
			return err
		}
		if attempt.Valid {
			j.attempts[t.ID] = attempt.Int64
		}
		if notBefore.Valid {
			t.NotBefore = time.UnixMilli(notBefore.Int64)
		}
		j.pending++
		j.listener.Queued(t)
		return nil
	}, `SELECT r.id, coalesce(a.slot, r.slot), coalesce(a.priority, r.priority), a.id, a.not_before
		FROM requests r LEFT JOIN (
			SELECT max(id) AS id, request, slot, priority, not_before FROM attempts WHERE request >= ?1 GROUP BY request
		) a ON a.request = r.id
		WHERE r.id >= ?1 AND r.id NOT IN (SELECT request FROM fates)`, j.firstRequest)
}
