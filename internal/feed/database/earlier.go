package database

import (
	"context"
	"database/sql"
	"errors"
	"net/url"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/feed"
)

var _ feed.Table = (*sink)(nil)

// HasOtherRows implements [feed.Table]. It asks the table, not the job, so every
// worker of a fleet and every resumed process gets the same answer.
func (s *sink) HasOtherRows(ctx context.Context) (found bool, err error) {
	if s.local {
		if exists, err := checkFile(s.target.URL); !exists || err != nil {
			return false, err
		}
	}
	err = s.transact(ctx, s.db, s.name.name, func(tx transaction) error {
		t, err := describe(ctx, metadata{tx, s.name})
		if err != nil || !t.exists() {
			return err
		}
		query, args := "SELECT 1 FROM "+t.quoteTable(s.name), []any{}
		if job, run := t.find(jobColumn), t.find(runColumn); job != nil && run != nil {
			query += " WHERE (" + t.quote(job.name) + " = " + t.parameter(1) + " AND " + t.quote(run.name) + " = " + t.parameter(2) + ") IS NOT TRUE"
			args = append(args, s.target.Run.Job, s.target.Run.Number)
		}
		err = tx.conn.QueryRowContext(ctx, query+" LIMIT 1", args...).Scan(&found)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	if errors.Is(err, errkind.Invalid) {
		return true, nil // a login that may only insert cannot look
	}
	return found, err
}

// BackupBase implements [feed.Table].
func (s *sink) BackupBase() string {
	table := url.PathEscape(s.name.name)
	if !s.local {
		return table
	}
	path, _ := sqlitePath(s.target.URL) // it was checked when the sink was opened
	return path + "." + table
}
