package job

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/skitter/skitter"
)

// A localView reads a job's folder. Each call is one short transaction, so that
// it sees one moment and never keeps the crawl's write-ahead log from being reused.
type localView struct {
	db *database
}

func openLocalView(dir string) (View, error) {
	path := filepath.Join(dir, databaseFile)
	if _, err := os.Stat(path); errors.Is(err, os.ErrPermission) {
		return nil, Refusef("job %s cannot be read: %v", dir, err)
	} else if err != nil || dir == "" {
		return nil, Refusef("%s is not a job: there is no %s; name the folder that a crawl had as JOBDIR", dir, path)
	}
	d := &database{dir: dir}
	var err error
	if d.read, err = sql.Open("sqlite", fileURI(path, "mode=ro")); err == nil {
		err = checkFormat(d.read, dir)
	}
	if err != nil {
		return nil, errors.Join(d.explain(err), d.close())
	}
	return &localView{d}, nil
}

func (v *localView) Close() error { return v.db.explain(v.db.close()) }

// A span is the ids that belong to a run.
type span struct {
	run                       int
	firstRequest, lastRequest int64
	firstItem, lastItem       int64 // that feeds may read
}

// within calls read in a transaction, with the run's span.
func (v *localView) within(run int, read func(*sql.Tx, span) error) error {
	tx, err := v.db.read.Begin()
	if err != nil {
		return v.db.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	var latest int
	if err := tx.QueryRow(`SELECT coalesce(max(run), 0) FROM runs`).Scan(&latest); err != nil {
		return v.db.explain(err)
	}
	s := span{run: cmp.Or(run, latest)}
	if latest == 0 {
		return Refusef("job %s has not begun a run yet", v.db.dir)
	} else if s.run < 0 || s.run > latest {
		return Refusef("job %s has no run %d; its latest is %d", v.db.dir, run, latest)
	}
	err = tx.QueryRow(`SELECT r.first_request, coalesce(next.first_request - 1, ?2),
			r.first_item, min(coalesce(next.first_item - 1, ?2), coalesce(r.item_limit, ?2))
		FROM runs r LEFT JOIN runs next ON next.run = r.run + 1 WHERE r.run = ?1`, s.run, int64(math.MaxInt64),
	).Scan(&s.firstRequest, &s.lastRequest, &s.firstItem, &s.lastItem)
	if err == nil {
		err = read(tx, s)
	}
	return v.db.explain(err)
}

func (v *localView) Status(run int) (*Overview, error) {
	o := &Overview{}
	err := v.within(run, func(tx *sql.Tx, s span) error {
		var args, key []byte
		if err := tx.QueryRow(`SELECT id, spider, args, key, (SELECT max(run) FROM runs) FROM job`).Scan(&o.Job, &o.Spider, &args, &key, &o.Runs); err != nil {
			return err
		}
		run = s.run
		return errors.Join(decode(args, &o.Args), decode(key, &o.Key))
	})
	if err != nil {
		return nil, err
	}
	runs, err := v.runs(run, run)
	if err != nil {
		return nil, err
	}
	o.Run = runs[0]
	return o, nil
}

func (v *localView) Runs() ([]RunRecord, error) { return v.runs(1, math.MaxInt32) }

func (v *localView) runs(first, last int) ([]RunRecord, error) {
	// The lock is tested before and after the read, so that a crawl which begins or ends in
	// between is not shown as killed.
	before, err := isClaimed(v.db.dir)
	if err != nil {
		return nil, v.db.explain(err)
	}
	var runs []RunRecord
	err = each(v.db.read, func(rows *sql.Rows) error {
		r, err := scanRun(rows)
		runs = append(runs, r)
		return err
	}, selectRuns, first, last)
	if n := len(runs); err == nil && n > 0 && runs[n-1].Status == Running && !before {
		var after bool
		if after, err = isClaimed(v.db.dir); !after {
			runs[n-1].Status = Killed
		}
	}
	return runs, v.db.explain(err)
}

const selectRuns = `SELECT run, status, reason, error, started, updated, pending, item_limit - first_item + 1,
	coalesce(trimmed_item - first_item + 1, 0), trimmed, counts, stats FROM runs WHERE run BETWEEN ? AND ? ORDER BY run`

func scanRun(rows *sql.Rows) (RunRecord, error) {
	var r RunRecord
	var started, updated int64
	var limit sql.NullInt64
	var encodedCounts, encodedStats []byte
	var counts map[string]int64
	err := rows.Scan(&r.Number, &r.Status, &r.Reason, &r.Error, &started, &updated, &r.Pending, &limit,
		&r.TrimmedItems, &r.TrimmedRequests, &encodedCounts, &encodedStats)
	if err == nil {
		err = decode(encodedCounts, &counts)
	}
	if err == nil {
		err = r.Fill(counts, encodedStats, limit.Int64)
	}
	r.Started, r.Updated = time.UnixMilli(started).UTC(), time.UnixMilli(updated).UTC()
	return r, err
}

func (v *localView) Items(run int, after int64, limit int) (items []skitter.FeedItem, err error) {
	err = v.within(run, func(tx *sql.Tx, s span) error {
		items, err = readItems(tx, max(after, s.firstItem-1), s.lastItem, max(limit, 0))
		return err
	})
	return items, err
}

func (v *localView) Cursor(name string) (cursor []byte, err error) {
	err = v.db.read.QueryRow(`SELECT cursor FROM feeds WHERE name = ?`, name).Scan(&cursor)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return cursor, v.db.explain(err)
}

// decode reads a column of JSON, which may be null.
func decode(column []byte, into any) error {
	if column == nil {
		return nil
	}
	if err := json.Unmarshal(column, into); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil
}
