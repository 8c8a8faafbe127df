package job

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// trimming is how far the run's [Retention] has been applied. After Begin, only the writer
// uses it. Rows are deleted only once they exceed the limit by a quarter, so that it
// happens seldom. SQLite reuses their space.
type trimming struct {
	item       int64    // the last that was dropped
	fates      int64    // written since requests were last trimmed
	begun      bool     // requests have been looked at by this process
	feeds      []string // all that the run has had
	feedAbsent bool     // this process lacks one of them, so how far that has read is not known
}

// compareFeeds records this process's feeds in the run. It warns of a new feed that has
// missed trimmed items, and of a missing feed that prevents trimming.
func (j *Local) compareFeeds() {
	t := &j.trimming
	j.run.Dropped = t.item
	for _, name := range t.feeds {
		if j.options.Keep.Items > 0 && !slices.Contains(j.options.Feeds, name) {
			t.feedAbsent = true
			j.run.Warnings = append(j.run.Warnings, fmt.Sprintf("JOB_KEEP_ITEMS drops nothing while the run's feed %s is left out", name))
		}
	}
	for _, name := range j.options.Feeds {
		if slices.Contains(t.feeds, name) {
			continue
		}
		if t.feeds = append(t.feeds, name); t.item > 0 {
			j.run.Warnings = append(j.run.Warnings,
				fmt.Sprintf("feed %s lacks the run's first %d items, which JOB_KEEP_ITEMS has dropped", name, t.item-j.firstItem+1))
		}
	}
}

func (j *Local) spentItems() int64 {
	if j.options.Keep.Items == 0 || j.trimming.feedAbsent {
		return 0
	}
	return min(j.listener.Spent(), j.itemLimit)
}

func (j *Local) trimItems(w *rowWriter, last, spent int64) {
	keep := j.options.Keep.Items
	upTo := min(spent, last-keep)
	if upTo-max(j.trimming.item, j.firstItem-1) <= keep/4 {
		return
	}
	w.exec(`INSERT INTO seen SELECT 1, identity FROM items WHERE id BETWEEN ? AND ? AND identity NOT NULL`, j.firstItem, upTo)
	w.exec(`DELETE FROM items WHERE id BETWEEN ? AND ?`, j.firstItem, upTo)
	w.exec(`UPDATE runs SET trimmed_item = ? WHERE run = ?`, upTo, j.run.Number)
	j.trimming.item = upTo
}

func (j *Local) trimRequests(w *rowWriter, newFates int) {
	t, keep := &j.trimming, j.options.Keep.Requests
	t.fates += int64(newFates)
	if keep == 0 || t.begun && t.fates <= keep/4 || w.err != nil {
		return
	}
	t.fates, t.begun = 0, true
	var upTo int64
	err := w.tx.QueryRow(`SELECT request FROM fates WHERE request >= ? ORDER BY request DESC LIMIT 1 OFFSET ?`, j.firstRequest, keep).Scan(&upTo)
	if errors.Is(err, sql.ErrNoRows) {
		return
	}
	w.err = err
	const ended = `(SELECT request FROM fates WHERE request BETWEEN ?1 AND ?2)`
	for _, query := range []string{
		`INSERT INTO seen SELECT 0, fingerprint FROM requests WHERE id IN ` + ended + ` AND fingerprint NOT NULL`,
		`INSERT INTO seen SELECT 0, final_fingerprint FROM fates WHERE request BETWEEN ?1 AND ?2 AND final_fingerprint NOT NULL`,
		`DELETE FROM attempts WHERE request IN ` + ended,
		`DELETE FROM requests WHERE id IN ` + ended,
		`DELETE FROM fates WHERE request BETWEEN ?1 AND ?2`,
	} {
		w.exec(query, j.firstRequest, upTo)
	}
	w.exec(`UPDATE runs SET trimmed = 1 WHERE run = ?`, j.run.Number)
}

// dropOldRuns deletes the requests and items of old runs, and keeps their rows in runs. No
// feed still needs those items, since a run begins only after the feeds of the one before
// have caught up.
func (j *Local) dropOldRuns(w *rowWriter) {
	if j.options.Keep.Runs == 0 || w.err != nil {
		return
	}
	var old []span
	w.err = each(w.tx, func(rows *sql.Rows) error {
		var s span
		err := rows.Scan(&s.run, &s.firstRequest, &s.lastRequest, &s.firstItem, &s.lastItem)
		old = append(old, s)
		return err
	}, `SELECT r.run, r.first_request, next.first_request - 1, r.first_item, next.first_item - 1
		FROM runs r JOIN runs next ON next.run = r.run + 1
		WHERE r.run <= ?1 - ?2 AND NOT r.dropped AND r.run IS NOT (
			SELECT max(run) FROM runs WHERE run < ?1 AND status = 'finished' AND error = '' AND trimmed_item IS NULL)`,
		j.run.Number, j.options.Keep.Runs)
	for _, s := range old {
		w.exec(`DELETE FROM attempts WHERE request BETWEEN ? AND ?`, s.firstRequest, s.lastRequest)
		w.exec(`DELETE FROM requests WHERE id BETWEEN ? AND ?`, s.firstRequest, s.lastRequest)
		w.exec(`DELETE FROM fates WHERE request BETWEEN ? AND ?`, s.firstRequest, s.lastRequest)
		w.exec(`DELETE FROM items WHERE id BETWEEN ? AND ?`, s.firstItem, s.lastItem)
		w.exec(`UPDATE runs SET dropped = 1, trimmed = 1, trimmed_item = ? WHERE run = ?`, s.lastItem, s.run)
	}
}
