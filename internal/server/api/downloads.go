package api

import (
	"cmp"
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/reply"
)

func (a *API) log(w http.ResponseWriter, r *http.Request, run records.Run) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if err := reply.File(w, r, a.Runs.LogFile(run)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// export writes the whole file first, so that a failure is a status and not a cut body.
func (a *API) export(w http.ResponseWriter, r *http.Request, run records.Run) error {
	format := cmp.Or(r.URL.Query().Get("format"), "jsonl")
	if !slices.Contains(feed.Formats(), format) {
		return reply.Invalid("no format %q among %s", format, strings.Join(feed.Formats(), ", "))
	}
	dir, err := os.MkdirTemp(filepath.Join(a.Runs.Data, "tmp"), "export")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "items."+format)
	to := skitter.Feed{URI: strings.ReplaceAll(path, "%", "%%"), Format: format, Overwrite: true, Encoding: r.URL.Query().Get("encoding")}
	for name := range strings.SplitSeq(r.URL.Query().Get("fields"), ",") {
		if name != "" {
			to.Fields = append(to.Fields, skitter.FeedField{Name: name})
		}
	}
	if err := a.Runs.Export(r.Context(), run, to, nil); err != nil {
		return err
	}
	name := run.Spider + "-" + run.Created.Format(time.DateOnly) + "." + format
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return reply.File(w, r, path)
}
