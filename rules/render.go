package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// A rendering is how the browser loads one kind of page, or the login.
type rendering struct {
	skitter.Render
	screenshots, pdfs string // folders
	saving            sync.Mutex
}

// receive is the option that makes a request one for this kind of page.
func (pg *page) receive(r *skitter.Request) {
	if r.CallbackName = pg.name; pg.render != nil {
		skitter.WithRender(pg.render.Render)(r)
	}
}

// renderKinds is the middleware that renders the requests which the file did not make,
// such as a queue's, if their kind of page has render.
type renderKinds struct{ program *program }

func (m renderKinds) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if pg := m.program.page(r.CallbackName); pg != nil && r.Render == nil {
		pg.receive(r)
	}
	return next(ctx, r)
}

// harvest saves the page's pictures, and returns what a JSONPath reads on it.
func (r *rendering) harvest(p *skitter.Page) (_ selector.Selection, err error) {
	type capture struct {
		URL    string          `json:"url"`
		Status int             `json:"status"`
		Body   json.RawMessage `json:"body"`
	}
	got := p.Rendering
	all := struct {
		Values     map[string]json.RawMessage `json:"values"`
		Captures   []capture                  `json:"captures"`
		Screenshot string                     `json:"screenshot,omitempty"`
		PDF        string                     `json:"pdf,omitempty"`
	}{Values: got.Values}
	for _, c := range got.Captured {
		all.Captures = append(all.Captures, capture{c.URL, c.Status, c.Body})
	}
	name := fmt.Sprintf("%x", p.Request.Fingerprint())
	if all.Screenshot, err = r.save(r.screenshots, name+".png", got.Screenshot); err == nil {
		all.PDF, err = r.save(r.pdfs, name+".pdf", got.PDF)
	}
	return selector.ParseJSON(string(field.JSON(all))), err
}

// save has the file whole on disk before the item that names it commits.
func (r *rendering) save(folder, name string, data []byte) (path string, err error) {
	if folder == "" || data == nil {
		return "", nil
	}
	r.saving.Lock() // several items may lead to one page
	defer r.saving.Unlock()
	path = filepath.Join(folder, name)
	return path, disk.WriteOutput(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
