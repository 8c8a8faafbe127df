package ui

import (
	"cmp"
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter/internal/app/trial"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/projects"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/ui/preview"
	"github.com/skitter/skitter/internal/server/worker"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/rules"
)

const (
	draftFile    = "draft" // begins each of its mistakes
	newDraftPath = "spiders/draft.yaml"
	maxTrials    = 4 // at once
	maxPreviews  = 8 // that are kept
)

// An Editor checks and tries rule files that have not been saved.
type Editor struct {
	Projects    *projects.Store
	DenyPrivate bool

	trials   atomic.Int32
	mu       sync.Mutex
	previews []keptPreview // the oldest first
}

type keptPreview struct {
	id   string
	page *preview.Page
}

// Routes returns the handlers by their patterns.
func (e *Editor) Routes() map[string]reply.Handler {
	return map[string]reply.Handler{
		"POST /editor/check":              e.check,
		"POST /editor/try":                e.try,
		"GET /editor/previews/{id}":       e.show,
		"POST /editor/previews/{id}/pick": e.pick,
	}
}

func (e *Editor) check(w http.ResponseWriter, r *http.Request) error {
	var draft struct {
		Project string `json:"project"`
		Path    string `json:"path"`
		Text    string `json:"text"`
	}
	if err := reply.Decode(w, r, &draft); err != nil {
		return err
	}
	var outline struct {
		Mistakes string   `json:"mistakes,omitempty"`
		Name     string   `json:"name,omitempty"`
		Kinds    []string `json:"kinds,omitempty"`
	}
	// The outline runs no script and reads no rows, so the server can make it itself.
	locate := e.Projects.Locator(r.Context(), draft.Project, cmp.Or(draft.Path, newDraftPath))
	if file, err := rules.ParseWith(draftFile, []byte(draft.Text), locate); err != nil {
		outline.Mistakes = err.Error()
	} else {
		outline.Name, outline.Kinds = file.Name(), file.Kinds()
	}
	reply.JSON(w, http.StatusOK, outline)
	return nil
}

type trialRequest struct {
	Project string        `json:"project"`
	Path    string        `json:"path"`
	Text    string        `json:"text"`
	URL     string        `json:"url"`
	Kind    string        `json:"kind"`
	Args    records.Texts `json:"args"`
	Preview string        `json:"preview"` // the last, whose assets serve again for the same URL
}

type trialReply struct {
	*trial.Page
	ItemCount  int    `json:"item_count"`
	LinkCount  int    `json:"link_count"`
	Unfollowed int    `json:"unfollowed"`
	Preview    string `json:"preview,omitempty"`
}

func (e *Editor) try(w http.ResponseWriter, r *http.Request) error {
	var given trialRequest
	if err := reply.Decode(w, r, &given); err != nil {
		return err
	}
	draft := worker.Draft{File: draftFile, Path: cmp.Or(given.Path, newDraftPath), Text: given.Text, Args: given.Args, Kind: given.Kind, DenyPrivate: e.DenyPrivate}
	if given.URL != "" {
		url, err := weburl.Parse(given.URL)
		draft.URL = url
		if err != nil || !strings.HasPrefix(weburl.Scheme(url), "http") {
			return errkind.Invalid.Errorf("%q is not a whole web address, such as https://shop.example/page", weburl.Redacted(given.URL))
		}
	}
	last, _ := e.kept(given.Preview)
	if last != nil {
		draft.HaveAssets = last.URL
	}
	defer e.trials.Add(-1)
	if e.trials.Add(1) > maxTrials {
		return errkind.Busy.Errorf("%d drafts are being tried already; try again in a moment", maxTrials)
	}
	result, err := e.Projects.Try(r.Context(), given.Project, draft)
	switch {
	case err != nil:
		return err
	case result.Mistake != "":
		return errkind.Invalid.Errorf("%s", result.Mistake)
	case result.Failure != "":
		return errkind.Upstream.Errorf("%s", e.advise(result.Failure))
	}
	answer := trialReply{Page: result.Parsed, ItemCount: result.Items, LinkCount: result.Links, Unfollowed: result.Unfollowed}
	if page := result.Preview; page != nil {
		if last != nil && last.URL == page.URL {
			page.Assets = last.Assets
		}
		answer.Preview = e.keep(page, given.Preview)
	}
	reply.JSON(w, http.StatusOK, answer)
	return nil
}

func (e *Editor) advise(failure string) string {
	if e.DenyPrivate && strings.Contains(failure, "DOWNLOAD_DENY_PRIVATE") {
		return failure + "; to try such pages, start the server with --allow-private"
	}
	return failure
}

// keep stores a page in place of an earlier one, and returns its id.
func (e *Editor) keep(page *preview.Page, replaces string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	id := rand.Text()
	e.previews = append(slices.DeleteFunc(e.previews, func(k keptPreview) bool { return k.id == replaces }), keptPreview{id, page})
	e.previews = slices.Delete(e.previews, 0, max(0, len(e.previews)-maxPreviews))
	return id
}

func (e *Editor) kept(id string) (*preview.Page, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, kept := range e.previews {
		if kept.id == id {
			return kept.page, nil
		}
	}
	return nil, errkind.NotFound.Errorf("this preview is no longer kept; try the page again")
}

func (e *Editor) show(w http.ResponseWriter, r *http.Request) error {
	page, err := e.kept(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", preview.Policy)
	w.Header().Set("X-DNS-Prefetch-Control", "off")
	_, _ = io.WriteString(w, page.Copy()) // only a browser that has left makes it fail
	return nil
}

func (e *Editor) pick(w http.ResponseWriter, r *http.Request) error {
	var pick preview.Pick
	if err := reply.Decode(w, r, &pick); err != nil {
		return err
	}
	page, err := e.kept(r.PathValue("id"))
	if err != nil {
		return err
	}
	choices, err := page.Choices(pick)
	if err != nil {
		return errkind.Invalid.Wrap(err)
	}
	reply.JSON(w, http.StatusOK, map[string][]preview.Choice{"choices": choices})
	return nil
}
