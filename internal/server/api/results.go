package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/http"

	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/history/report"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/runs"
	"github.com/skitter/skitter/internal/web/weburl"
)

const maxPageBytes = 8 << 20 // of items, after the first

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
		if err != nil || len(first) == 0 || offset >= page.Total {
			return err
		}
		page.Items, err = readPage(view, run.JobRun, first[0].ID-1+offset, int(min(int64(limit), page.Total-offset)))
		if next := offset + int64(len(page.Items)); next < page.Total {
			page.Next = next
		}
		return err
	})
	return answer(w, http.StatusOK, page, err)
}

// readPage asks until the page is full, as a store may give fewer items than it has.
func readPage(view job.View, run int, after int64, limit int) ([]json.RawMessage, error) {
	page := []json.RawMessage{}
	for size := 0; len(page) < limit && size < maxPageBytes; {
		items, err := view.Items(run, after, limit-len(page))
		if err != nil || len(items) == 0 {
			return page, err
		}
		for i := 0; i < len(items) && size < maxPageBytes; i++ {
			page, size, after = append(page, items[i].JSON), size+len(items[i].JSON), items[i].ID
		}
	}
	return page, nil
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

func (a *API) problems(w http.ResponseWriter, _ *http.Request, run records.Run) error {
	problems := []checks.Problem{}
	err := a.read(run, func(view job.View, _ *job.Overview) error {
		whole, err := report.Read(view, run.JobRun)
		if err == nil {
			problems = whole.Problems
		}
		return err
	})
	return answer(w, http.StatusOK, map[string][]checks.Problem{"problems": problems}, err)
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
