// Package ui is the server's web UI: its pages, which are plain ES modules that call the
// API, and the endpoints that only its editor uses.
//
// The pages load nothing from other sites, and their policy forbids turning a string into
// markup. Drafts run in a worker process, and only their previews are kept, in memory.
package ui

import (
	"embed"
	"io/fs"
	"net/http"
	"path"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/reply"
)

//go:embed static
var static embed.FS

// policy allows only the UI's own files, and no string to become markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// A system's own table of types may be wrong, and a browser then refuses a module.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Pages returns the handlers of the UI's files, by their patterns. They hold no data,
// and one of them signs in, so they need no token.
func Pages() map[string]reply.Handler {
	return map[string]reply.Handler{
		"GET /{$}":          func(w http.ResponseWriter, _ *http.Request) error { return serve(w, "index.html") },
		"GET /ui/{file...}": func(w http.ResponseWriter, r *http.Request) error { return serve(w, r.PathValue("file")) },
	}
}

func serve(w http.ResponseWriter, name string) error {
	content, err := fs.ReadFile(static, "static/"+name)
	if err != nil {
		return errkind.NotFound.Errorf("the UI has no file %s", name)
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", policy)
	_, _ = w.Write(content) // only a browser that has left makes it fail
	return nil
}
