package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"regexp"
	"slices"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/runs"
	"github.com/skitter/skitter/internal/weburl"
)

const (
	maxPageBytes = 8 << 20 // of items, after the first
	maxGrouped   = 50_000  // failed requests
	maxProblems  = 100
)

// read is runs.Read, for which a run that has not begun is merely empty.
func (a *API) read(run records.Run, read func(job.View, *job.Overview) error) error {
	if err := a.Runs.Read(run, read); !errors.Is(err, runs.ErrNotBegun) {
		return err
	}
	return nil
}

func paging(r *http.Request, cursor string) (from int64, limit int, err error) {
	from, fromErr := number(r, cursor, 0, 0, math.MaxInt64>>1)
	n, err := number(r, "limit", defaultPage, 1, maxPage)
	return from, int(n), cmp.Or(fromErr, err)
}

func (a *API) items(w http.ResponseWriter, r *http.Request, run records.Run) error {
	offset, limit, err := paging(r, "offset")
	if err != nil {
		return err
	}
	page := struct {
		Items []json.RawMessage `json:"items"`
		Total int64             `json:"total"`
		Next  int64             `json:"next,omitempty"`
	}{Items: []json.RawMessage{}}
	err = a.read(run, func(view job.View, o *job.Overview) error {
		page.Total = o.Run.Items - o.Run.TrimmedItems
		first, err := view.Items(run.JobRun, 0, 1)
		if err != nil || len(first) == 0 {
			return err
		}
		items, err := view.Items(run.JobRun, first[0].ID-1+offset, limit)
		for i, size := 0, 0; i < len(items) && size < maxPageBytes; i++ {
			page.Items, size = append(page.Items, items[i].JSON), size+len(items[i].JSON)
		}
		if next := offset + int64(len(page.Items)); next < page.Total {
			page.Next = next
		}
		return err
	})
	return answer(w, http.StatusOK, page, err)
}

type requestPage struct {
	Requests []job.RequestRecord `json:"requests"`
	Next     int64               `json:"next,omitempty"`
}

func (a *API) failed(w http.ResponseWriter, r *http.Request, run records.Run) error {
	after, limit, err := paging(r, "after")
	if err != nil {
		return err
	}
	page := requestPage{Requests: []job.RequestRecord{}}
	err = a.read(run, func(view job.View, _ *job.Overview) error {
		found, err := view.Failed(run.JobRun, after, limit+1)
		if len(found) > limit {
			found, page.Next = found[:limit], found[limit-1].ID
		}
		page.Requests = append(page.Requests, found...)
		return err
	})
	return answer(w, http.StatusOK, page, err)
}

// particulars are what differs between like errors: URLs, quoted values, and numbers
// other than an HTTP status.
var particulars = regexp.MustCompile(`\w+://\S+|"[^"]*"|(HTTP \d+)|\d+`)

func (a *API) problems(w http.ResponseWriter, _ *http.Request, run records.Run) error {
	page := struct {
		Problems []*crawl.Problem `json:"problems"`
		Partial  bool             `json:"partial"`
	}{Problems: []*crawl.Problem{}}
	groups := map[string]*crawl.Problem{}
	note := func(kind, message, url string) {
		key := kind + " " + particulars.ReplaceAllString(message, "$1")
		if groups[key] == nil {
			groups[key] = &crawl.Problem{Kind: kind, Message: message, URL: url}
			page.Problems = append(page.Problems, groups[key])
		}
		groups[key].Count++
	}
	err := a.read(run, func(view job.View, _ *job.Overview) error {
		for after, seen := int64(0), 0; seen < maxGrouped; {
			found, err := view.Failed(run.JobRun, after, maxPage)
			if err != nil || len(found) == 0 {
				return err
			}
			for _, request := range found {
				if after, seen = request.ID, seen+1; request.Fate != skitter.FateDone {
					note(string(request.Fate), request.Reason, request.URL)
				}
				for _, drop := range slices.DeleteFunc(request.Drops, func(d job.Drop) bool { return !d.Invalid }) {
					note("invalid_item", drop.Reason, request.URL)
				}
			}
		}
		page.Partial = true
		return nil
	})
	slices.SortStableFunc(page.Problems, func(a, b *crawl.Problem) int { return cmp.Compare(b.Count, a.Count) })
	if len(page.Problems) > maxProblems {
		page.Problems, page.Partial = page.Problems[:maxProblems], true
	}
	return answer(w, http.StatusOK, page, err)
}

func (a *API) why(w http.ResponseWriter, r *http.Request, run records.Run) error {
	url := r.URL.Query().Get("url")
	stories := []job.Story{}
	err := a.read(run, func(view job.View, _ *job.Overview) error {
		found, err := view.Why(run.JobRun, url)
		stories = append(stories, found...)
		return err
	})
	if _, bad := weburl.Parse(url); bad != nil && len(stories) == 0 {
		return reply.Invalid("%q is not a whole URL, such as https://shop.example/page", weburl.Redacted(url))
	}
	return answer(w, http.StatusOK, map[string][]job.Story{"requests": stories}, err)
}
