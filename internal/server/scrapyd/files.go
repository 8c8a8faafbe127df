package scrapyd

import (
	"errors"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/runs"
)

const filesListed = 1000

// tree shows the runs as Scrapyd's folders: PROJECT/SPIDER/ID with an extension. The
// path is looked up in the records, and never used as a file's.
func (a *API) tree(extension string, serve func(http.ResponseWriter, *http.Request, records.Run) error) reply.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		absent := errkind.NotFound.Errorf("nothing is at %s", r.URL.Path)
		path := strings.FieldsFunc(r.PathValue("path"), func(c rune) bool { return c == '/' })
		if len(path) < 3 {
			return a.list(w, r, path, extension, absent)
		}
		id, ok := strings.CutSuffix(path[2], extension)
		run, err := a.Runs.Records.Run(id)
		if err != nil {
			return err
		} else if !ok || !slices.Equal(path, []string{run.Project, run.Spider, path[2]}) {
			return absent
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if err := serve(w, r, run); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, runs.ErrNotBegun) {
			return err
		}
		return nil
	}
}

func (a *API) list(w http.ResponseWriter, r *http.Request, path []string, extension string, absent error) error {
	names := map[string]string{} // each with what follows it
	tallies, err := a.Runs.Records.Tallies()
	for _, t := range tallies {
		if folders := []string{t.Project, t.Spider}; len(path) < 2 && slices.Equal(path, folders[:len(path)]) {
			names[folders[len(path)]] = "/"
		}
	}
	if len(path) == 2 {
		var found []records.Run
		found, err = a.Runs.Records.Runs(records.Filter{Project: path[0], Spider: path[1], Brief: true}, filesListed)
		for _, run := range found {
			names[run.ID] = extension
		}
	}
	if err != nil {
		return err
	} else if len(names) == 0 && len(path) > 0 {
		return absent
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, "<!doctype html>\n<title>%s</title>\n<h1>%[1]s</h1>\n<ul>\n", html.EscapeString(r.URL.Path))
	for _, name := range slices.Sorted(maps.Keys(names)) {
		link := strings.TrimSuffix(r.URL.EscapedPath(), "/") + "/" + url.PathEscape(name) + names[name]
		fmt.Fprintf(w, "<li><a href=\"%s\">%s</a>\n", html.EscapeString(link), html.EscapeString(name+names[name]))
	}
	fmt.Fprintln(w, "</ul>")
	return nil
}

func (a *API) log(w http.ResponseWriter, r *http.Request, run records.Run) error {
	return reply.File(w, r, a.Runs.LogFile(run))
}

func (a *API) items(w http.ResponseWriter, r *http.Request, run records.Run) error {
	return a.Runs.ExportFile(r.Context(), run, skitter.Feed{Format: "jsonl"}, func(path string) error { return reply.File(w, r, path) })
}
