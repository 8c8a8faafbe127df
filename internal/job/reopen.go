package job

import (
	"database/sql"
	"encoding/json"
)

// A reopening is a failed request that is to be queued again.
type reopening struct {
	id                int64
	isStart           bool
	callback, errback string
	outcome           Outcome
	step              Step
}

// findFailed lists the requests that --retry-failed queues again. It leaves out those whose
// errback gave items, which would be repeated, and those that were refused before they were
// sent.
func (j *Local) findFailed() error {
	fates, err := json.Marshal(RetriedFates)
	if err != nil {
		return err
	}
	err = each(j.db.read, func(rows *sql.Rows) error {
		r := reopening{step: Step{Kind: Reopened}}
		err := rows.Scan(&r.id, &r.isStart, &r.callback, &r.errback, &r.step.URL, &r.step.Slot, &r.step.Priority,
			&r.outcome.Fate, &r.outcome.Status, &r.step.Reason, &r.outcome.Failed)
		r.step.Status = r.outcome.Status
		j.resume.reopened = append(j.resume.reopened, r)
		return err
	}, `SELECT r.id, r.parent IS NULL, r.callback, coalesce(r.errback, ''), r.url, r.slot, r.priority,
			f.fate, coalesce(f.status, 0), coalesce(f.reason, ''), f.failed
		FROM fates f JOIN requests r ON r.id = f.request
		WHERE f.request >= ? AND f.fate IN (SELECT value FROM json_each(?))
			AND f.items = 0 AND r.detail ->> 'refused_as' IS NULL`,
		j.firstRequest, string(fates))
	if len(j.resume.reopened) > 0 {
		j.run.Ending = Ending{Status: Stopped}
	}
	return err
}

// reopen replaces each fate with an attempt, so that `skitter job why` still shows the
// failure.
func (j *Local) reopen(w *rowWriter, now int64) {
	j.mu.Lock() // feeds are reading the progress already
	defer j.mu.Unlock()
	for _, r := range j.resume.reopened {
		j.last.attempt++
		j.pending++
		w.attempts([]attemptRow{{id: j.last.attempt, at: now, entry: &Entry{ID: r.id}, Step: &r.step}})
		r.outcome.Counts(r.isStart, func(key string) { j.count(key, -1) })
		w.exec(`DELETE FROM fates WHERE request = ?`, r.id)
	}
}
