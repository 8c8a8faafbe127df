package realtime

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/projects"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/worker"
)

type result struct {
	Status   string            `json:"status"`
	Message  string            `json:"message,omitempty"`
	Code     int               `json:"code,omitempty"`
	Spider   string            `json:"spider_name"`
	Items    []json.RawMessage `json:"items"`
	Dropped  []worker.Dropped  `json:"items_dropped"`
	Stats    json.RawMessage   `json:"stats"`
	Errors   []string          `json:"errors,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
}

// Crawl answers a GET or a POST of /crawl.json.
func (s *Service) Crawl(w http.ResponseWriter, r *http.Request) error {
	p, err := readParameters(w, r)
	if err != nil {
		return err
	}
	call, err := p.call()
	if err != nil {
		return err
	}
	v, err := s.find(r.Context(), p.Project, p.Spider)
	if err != nil {
		return err
	}
	if _, err := projects.Spider(v, p.Spider); err != nil {
		return err
	}
	a, err := s.call(r.Context(), v, call)
	if err != nil {
		return err
	}
	var reserved int
	if err := s.answers.Resize(&reserved, a.Size()); err != nil {
		return err
	}
	defer s.answers.Release(&reserved)
	// A caller that stops reading must not keep its part of the budget.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(max(s.Calls.Timeout, time.Minute)))
	if a.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "5")
	}
	out := result{
		Status: "ok", Spider: p.Spider, Stats: a.Stats, Errors: a.Errors, Warnings: a.Warnings,
		Items: append([]json.RawMessage{}, a.Items...), Dropped: append([]worker.Dropped{}, a.Dropped...),
	}
	if p.StartRequests {
		out.Warnings = append(out.Warnings, "start_requests is an old name; use spider_start")
	}
	if call.Request != nil {
		if _, unsent := p.Request.Cookies.split(call.Request.URL); len(unsent) > 0 {
			out.Warnings = append(out.Warnings, "these cookies are for another domain, path or scheme than the URL's, and were not used: "+strings.Join(unsent, ", "))
		}
	}
	if a.Status != http.StatusOK {
		out.Status, out.Message, out.Code = "error", a.Message, a.Status
	}
	reply.JSON(w, a.Status, out)
	return nil
}

// find returns the latest version of the named project, or else of the only one with the spider.
func (s *Service) find(ctx context.Context, projectName, spider string) (found records.Version, err error) {
	names := []string{projectName}
	if projectName == "" {
		if names, err = s.Projects.Names(); err != nil {
			return found, err
		}
	}
	var having []string
	for _, name := range names {
		v, findErr := s.Projects.Find(ctx, name, "")
		err = cmp.Or(err, findErr)
		if slices.ContainsFunc(v.Spiders, func(l project.Listing) bool { return l.Name == spider }) {
			found, having = v, append(having, name)
		}
	}
	switch len(having) {
	case 0:
		return found, cmp.Or(err, errkind.NotFound.Errorf("Spider not found: %s", spider))
	case 1:
		return found, nil
	}
	return found, errkind.Invalid.Errorf("the projects %s all have a spider %s; name one as 'project'", strings.Join(having, ", "), spider)
}
