package redis

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/web/weburl"
)

func (v view) Requests(run int, after int64, limit int) ([]job.RequestRecord, error) {
	l, err := v.at(run)
	if err != nil {
		return nil, err
	}
	rows, err := v.rowsAfter(l.Run, after, limit)
	if err != nil {
		return nil, err
	}
	return v.records(l.Run.Number, rows)
}

func (v view) Failed(run int, after int64, limit int) ([]job.RequestRecord, error) {
	l, err := v.at(run)
	if err != nil {
		return nil, err
	}
	rows, err := v.failedRows(l.Run.Number, after, limit)
	if err != nil {
		return nil, err
	}
	return v.records(l.Run.Number, rows)
}

func (v view) records(run int, rows []row) (records []job.RequestRecord, err error) {
	var ids []string
	for _, r := range rows {
		ids = append(ids, number(r.request.Parent))
	}
	parents, err := v.rows(run, slices.Compact(ids)...)
	from := map[int64]string{}
	for _, parent := range parents {
		from[parent.id] = weburl.Redacted(parent.landing())
	}
	for _, r := range rows {
		q := r.request
		record := job.RequestRecord{
			ID: r.id, Method: q.Method, URL: weburl.Redacted(q.URL), Callback: q.CallbackName, Session: q.Session,
			Depth: q.Depth, Parent: q.Parent, From: from[q.Parent], Fate: job.Pending,
		}
		if f := r.fate; f != nil {
			record.Fate, record.Status, record.Reason, record.FinalURL = f.Fate, f.Status, f.Reason, weburl.Redacted(f.FinalURL)
			record.Ended, record.Items, record.Drops = timeOf(f.At), f.Items, f.Drops
		}
		records = append(records, record)
	}
	return records, err
}

// Why reads every request, since an index of URLs would double the memory that each takes.
func (v view) Why(run int, url string) (stories []job.Story, err error) {
	l, err := v.at(run)
	if err != nil {
		return nil, err
	}
	same, part := job.SameURL(url)
	matches := func(stored string) bool { return strings.Contains(stored, part) && same(stored) }
	for after := int64(0); ; {
		rows, err := v.rowsAfter(l.Run, after, maxRowsRead)
		if err != nil || len(rows) == 0 {
			return stories, err
		}
		for _, r := range rows {
			after = r.id
			if !slices.ContainsFunc(r.urls(), matches) {
				continue
			}
			story, err := v.story(l.Run.Number, r)
			stories = append(stories, story)
			if err != nil || len(stories) == job.MaxStories {
				return stories, err
			}
		}
	}
}

// urls returns all that the request has been sent to.
func (r row) urls() []string {
	urls := []string{r.request.URL, r.landing()}
	for _, a := range r.attempts {
		for _, hop := range a.Redirects {
			urls = append(urls, hop.URL)
		}
	}
	return urls
}

func (v view) story(run int, r row) (job.Story, error) {
	s := job.Story{Path: []string{}, Attempts: []job.Attempt{}, Yield: []json.RawMessage{}}
	records, err := v.records(run, []row{r})
	if err != nil {
		return s, err
	}
	s.RequestRecord = records[0]
	for _, a := range r.attempts {
		s.Attempts = append(s.Attempts, job.Attempt{At: timeOf(a.At), Kind: a.Kind, URL: weburl.Redacted(a.URL), Status: a.Status, Reason: a.Reason})
	}
	if f := r.fate; f != nil {
		items, err := v.items(run, f.FirstItem-1, f.FirstItem-1+int64(f.Items), job.MaxStoryItems)
		if err != nil {
			return s, err
		}
		for _, item := range items {
			s.Yield = append(s.Yield, item.JSON)
		}
	}
	parent := s.Parent
	for parent != 0 && len(s.Path) < job.MaxStoryParents {
		rows, err := v.rows(run, number(parent))
		if err != nil {
			return s, err
		} else if len(rows) == 0 {
			break // trimmed
		}
		s.Path, parent = append(s.Path, weburl.Redacted(rows[0].landing())), rows[0].request.Parent
	}
	slices.Reverse(s.Path)
	s.PathCut = parent != 0
	return s, nil
}

func (s *store) Requests(after int64, limit int) ([]job.RequestRecord, error) {
	return view{s.keys}.Requests(s.Run().Number, after, limit)
}
