// Package scrapyd implements Scrapyd's API, so that its clients work unchanged. It only
// translates requests into calls of packages runs and projects. As in Scrapyd, most errors
// are an HTTP 200 whose JSON has the status "error".
package scrapyd

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/projects"
	"github.com/skitter/skitter/internal/server/reply"
	"github.com/skitter/skitter/internal/server/runs"
)

// API answers for one server.
type API struct {
	Projects *projects.Store
	Runs     *runs.Manager
}

// fields are those of a reply, beside its status.
type fields map[string]any

// A call is a request with its parameters.
type call struct {
	*http.Request
	values url.Values
	egg    *projects.Upload
}

// Routes returns the handlers by their patterns.
func (a *API) Routes() map[string]reply.Handler {
	const get, post = http.MethodGet, http.MethodPost
	return map[string]reply.Handler{
		"/daemonstatus.json": a.endpoint(get, a.daemonStatus),
		"/schedule.json":     a.endpoint(post, a.schedule, "project", "spider"),
		"/status.json":       a.endpoint(get, a.status, "job"),
		"/cancel.json":       a.endpoint(post, a.cancel, "project", "job"),
		"/listjobs.json":     a.endpoint(get, a.listJobs),
		"/listprojects.json": a.endpoint(get, a.listProjects),
		"/listversions.json": a.endpoint(get, a.listVersions, "project"),
		"/listspiders.json":  a.endpoint(get, a.listSpiders, "project"),
		"/addversion.json":   a.endpoint(post, a.addVersion, "project", "version"),
		"/delversion.json":   a.endpoint(post, a.deleteVersion, "project", "version"),
		"/delproject.json":   a.endpoint(post, a.deleteProject, "project"),

		"GET /logs/{path...}":  a.tree(".log", a.log),
		"GET /items/{path...}": a.tree(".jl", a.items),
		"GET /jobs": func(w http.ResponseWriter, r *http.Request) error {
			http.Redirect(w, r, "/", http.StatusFound)
			return nil
		},
	}
}

func (a *API) endpoint(method string, answer func(*call) (fields, error), required ...string) reply.Handler {
	node, _ := os.Hostname()
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.Method == http.MethodOptions {
			w.Header().Set("Allow", "OPTIONS, "+method)
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		c := &call{Request: r}
		var more fields
		err := a.read(w, c, method, required)
		if c.egg != nil {
			defer c.egg.Close()
		}
		if err == nil {
			more, err = answer(c)
		}
		out, status := fields{"status": "ok", "node_name": node}, http.StatusOK
		maps.Copy(out, more)
		if err != nil {
			code, message := reply.Explain(err)
			out = fields{"status": "error", "node_name": node, "message": message}
			// scrapyd-deploy heeds only the HTTP status, and would report a refused upload as done.
			if r.URL.Path == "/addversion.json" {
				status = code
			}
		}
		reply.JSON(w, status, out)
		return nil
	}
}

func (a *API) read(w http.ResponseWriter, c *call, method string, required []string) error {
	if c.Method != method && (c.Method != http.MethodHead || method != http.MethodGet) {
		return reply.Refuse(http.StatusMethodNotAllowed, "UnsupportedMethod: Expected one of [%s]", method)
	}
	limit := int64(reply.MaxBody)
	if c.URL.Path == "/addversion.json" {
		limit = projects.MaxUpload
	}
	// Once the body is wrapped, net/http waits for it, while its sender may wait for "100 Continue".
	if c.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	c.Body = http.MaxBytesReader(w, c.Body, limit)
	if err := c.ParseForm(); err != nil {
		return errkind.Invalid.Errorf("the form cannot be read: %w", err)
	}
	c.values = c.Form
	if err := a.readParts(c); err != nil {
		return errkind.Invalid.Errorf("the form cannot be read: %w", err)
	}
	for _, name := range required {
		if c.values.Get(name) == "" {
			return errkind.Invalid.Errorf("'%s' parameter is required", name)
		}
	}
	return nil
}

// readParts reads a multipart form, if that is the body, and holds no file in memory.
func (a *API) readParts(c *call) error {
	parts, err := c.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return nil
	}
	for room := int64(reply.MaxBody); err == nil; {
		part, partErr := parts.NextPart()
		if partErr == io.EOF { // wrapped, it is a body that was cut
			return nil
		} else if partErr != nil {
			return partErr
		}
		if part.FormName() == "egg" && c.egg == nil && c.URL.Path == "/addversion.json" {
			c.egg, err = a.Projects.Receive(part)
			continue
		}
		var value []byte
		value, err = io.ReadAll(io.LimitReader(part, room))
		room -= int64(len(value) + len(part.FormName()) + 64)
		if room <= 0 {
			return &http.MaxBytesError{Limit: reply.MaxBody}
		}
		c.values.Add(part.FormName(), string(value))
	}
	return err
}
