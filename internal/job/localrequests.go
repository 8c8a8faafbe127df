package job

import (
	"database/sql"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// selectOutline runs for every request at the end of every run, so it leaves out the
// joins and columns of selectRecords that only a person needs.
const selectOutline = `SELECT r.id, coalesce(r.parent, 0), r.url, r.callback, coalesce(f.fate, 'pending'), coalesce(f.status, 0), coalesce(f.items, 0),
	CASE WHEN coalesce(r.detail, f.reason, f.final_url, f.drops) NOT NULL THEN json_object(
		'session', r.detail ->> 'session', 'reason', f.reason, 'final_url', f.final_url, 'drops', json(f.drops)) END
	FROM requests r LEFT JOIN fates f ON f.request = r.id WHERE r.id > ? ORDER BY r.id LIMIT ?`

// Requests implements [Store].
func (j *Local) Requests(after int64, limit int) ([]RequestRecord, error) {
	records := make([]RequestRecord, 0, limit)
	err := each(j.db.read, func(rows *sql.Rows) error {
		records = append(records, RequestRecord{})
		r := &records[len(records)-1]
		var fate string
		var status, items int64
		var rest sql.RawBytes
		if err := rows.Scan(&r.ID, &r.Parent, &r.URL, &r.Callback, &fate, &status, &items, &rest); err != nil {
			return err
		}
		r.Fate, r.Status, r.Items = skitter.Fate(fate), int(status), int(items)
		err := decode(rest, r)
		r.URL, r.FinalURL = weburl.Redacted(r.URL), weburl.Redacted(r.FinalURL)
		return err
	}, selectOutline, max(after, j.firstRequest-1), limit)
	return records, j.db.explain(err)
}
