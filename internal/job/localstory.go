package job

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/weburl"
)

const selectRecords = `SELECT r.id, coalesce(r.detail ->> 'method', 'GET'), r.url, r.callback, coalesce(r.detail ->> 'session', ''), r.depth,
	coalesce(r.parent, 0), coalesce(pf.final_url, p.url, ''), coalesce(f.fate, 'pending'), coalesce(f.status, 0), coalesce(f.reason, ''),
	coalesce(f.final_url, ''), f.at, coalesce(f.items, 0), f.drops
	FROM requests r LEFT JOIN fates f ON f.request = r.id
	LEFT JOIN requests p ON p.id = r.parent LEFT JOIN fates pf ON pf.request = r.parent `

func readRecords(tx *sql.Tx, where string, args ...any) (records []RequestRecord, err error) {
	err = each(tx, func(rows *sql.Rows) error {
		var r RequestRecord
		var ended sql.NullInt64
		var drops []byte
		err := rows.Scan(&r.ID, &r.Method, &r.URL, &r.Callback, &r.Session, &r.Depth, &r.Parent, &r.From, &r.Fate, &r.Status, &r.Reason,
			&r.FinalURL, &ended, &r.Items, &drops)
		if err != nil {
			return err
		}
		r.URL, r.From, r.FinalURL = weburl.Redacted(r.URL), weburl.Redacted(r.From), weburl.Redacted(r.FinalURL)
		if ended.Valid {
			r.Ended = time.UnixMilli(ended.Int64).UTC()
		}
		err = decode(drops, &r.Drops)
		records = append(records, r)
		return err
	}, selectRecords+where, args...)
	return records, err
}

func (v *localView) Requests(run int, after int64, limit int) (records []RequestRecord, err error) {
	err = v.within(run, func(tx *sql.Tx, s span) error {
		records, err = readRecords(tx, `WHERE r.id > ? AND r.id <= ? ORDER BY r.id LIMIT ?`, max(after, s.firstRequest-1), s.lastRequest, max(limit, 0))
		return err
	})
	return records, err
}

func (v *localView) Failed(run int, after int64, limit int) (records []RequestRecord, err error) {
	fates, err := json.Marshal(RetriedFates)
	if err != nil {
		return nil, err
	}
	err = v.within(run, func(tx *sql.Tx, s span) error {
		records, err = readRecords(tx, `WHERE r.id IN (SELECT request FROM fates WHERE request > ? AND request <= ? AND (
				fate IN (SELECT value FROM json_each(?)) OR drops NOT NULL AND EXISTS (SELECT 1 FROM json_each(drops) WHERE value ->> 'invalid')
			) ORDER BY request LIMIT ?) ORDER BY r.id`, max(after, s.firstRequest-1), s.lastRequest, string(fates), max(limit, 0))
		return err
	})
	return records, err
}

func (v *localView) Why(run int, url string) (stories []Story, err error) {
	err = v.within(run, func(tx *sql.Tx, s span) error {
		ids, err := findRequests(tx, s, url)
		for _, id := range ids {
			var story Story
			if err == nil {
				err = story.read(tx, id)
			}
			stories = append(stories, story)
		}
		return err
	})
	return stories, err
}

// SameURL returns a test for whether a stored URL is the one that a user typed, and a
// substring of every URL that passes it.
//
// A link that was refused as a bad URL matches as it was written. A URL with secrets also
// matches in the masked form that a [View] shows. If both URLs have a fragment, those must
// be equal.
func SameURL(typed string) (same func(stored string) bool, part string) {
	typed = strings.TrimSpace(typed)
	parsed, err := weburl.Parse(typed)
	if err != nil {
		return func(stored string) bool { return stored == typed }, typed
	}
	canonical := func(url string) []byte { return weburl.AppendCanonical(nil, weburl.WithoutCredentials(url)) }
	want, fragment := canonical(parsed), weburl.Fragment(parsed)
	part = weburl.WithoutCredentials(parsed)
	if _, rest, ok := strings.Cut(part, "://"); ok {
		part = rest
	}
	if end := strings.IndexAny(part, "?#%"); end >= 0 {
		part = part[:end]
	}
	return func(stored string) bool {
		if other := weburl.Fragment(stored); fragment != "" && other != "" && other != fragment {
			return false
		}
		return bytes.Equal(canonical(stored), want) || bytes.Equal(canonical(weburl.Redacted(stored)), want)
	}, part
}

// findRequests reads every request, since an index of URLs would slow every page of every
// crawl.
func findRequests(tx *sql.Tx, s span, url string) ([]int64, error) {
	same, part := SameURL(url)
	var ids []int64
	err := each(tx, func(rows *sql.Rows) error {
		var id int64
		var stored string
		if err := rows.Scan(&id, &stored); err != nil || !same(stored) || slices.Contains(ids, id) {
			return err
		}
		if ids = append(ids, id); len(ids) == MaxStories {
			return errEnough
		}
		return nil
	}, `SELECT id, url FROM requests WHERE id BETWEEN ?1 AND ?2 AND instr(url, ?3)
		UNION ALL SELECT request, final_url FROM fates WHERE request BETWEEN ?1 AND ?2 AND instr(final_url, ?3)
		UNION ALL SELECT request, redirects ->> '$[#-1].url' AS url FROM attempts
			WHERE request BETWEEN ?1 AND ?2 AND instr(redirects ->> '$[#-1].url', ?3)`, s.firstRequest, s.lastRequest, part)
	if errors.Is(err, errEnough) {
		err = nil
	}
	slices.Sort(ids)
	return ids, err
}

func (s *Story) read(tx *sql.Tx, id int64) error {
	records, err := readRecords(tx, `WHERE r.id = ?`, id)
	if err != nil || len(records) == 0 {
		return cmp.Or(err, errDamaged)
	}
	*s = Story{RequestRecord: records[0], Path: []string{}, Attempts: []Attempt{}, Yield: []json.RawMessage{}}
	err = each(tx, func(rows *sql.Rows) error {
		var a Attempt
		var at int64
		err := rows.Scan(&at, &a.Kind, &a.URL, &a.Status, &a.Reason)
		a.At, a.URL = time.UnixMilli(at).UTC(), weburl.Redacted(a.URL)
		s.Attempts = append(s.Attempts, a)
		return err
	}, `SELECT at, kind, url, coalesce(status, 0), reason FROM attempts WHERE request = ? ORDER BY id`, id)
	return errors.Join(err, s.readPath(tx), each(tx, func(rows *sql.Rows) error {
		var item []byte
		err := rows.Scan(&item)
		s.Yield = append(s.Yield, item)
		return err
	}, `SELECT i.json FROM fates f JOIN items i ON i.id >= f.first_item AND i.id < f.first_item + f.items
		WHERE f.request = ? ORDER BY i.id LIMIT ?`, id, MaxStoryItems))
}

func (s *Story) readPath(tx *sql.Tx) error {
	parent := s.Parent
	for parent != 0 && len(s.Path) < MaxStoryParents {
		var url string
		err := tx.QueryRow(`SELECT coalesce(final_url, url), coalesce(parent, 0) FROM requests LEFT JOIN fates ON request = id WHERE id = ?`,
			parent).Scan(&url, &parent)
		if errors.Is(err, sql.ErrNoRows) {
			break // trimmed
		} else if err != nil {
			return err
		}
		s.Path = append(s.Path, weburl.Redacted(url))
	}
	slices.Reverse(s.Path)
	s.PathCut = parent != 0
	return nil
}
