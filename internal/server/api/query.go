package api

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/server/reply"
)

// A parameter is as the document describes one.
type parameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
	Schema   struct{ Type string }
}

type operation struct{ Parameters []parameter }

// queries has the parameters of each route's query, by name.
var queries = sync.OnceValues(func() (map[string]map[string]parameter, error) {
	var described struct {
		Paths      map[string]struct{ Get, Post, Put, Delete operation }
		Components struct{ Parameters map[string]parameter }
	}
	err := yaml.Unmarshal(document, &described)
	all := map[string]map[string]parameter{}
	for route, on := range described.Paths {
		for method, op := range map[string]operation{"GET": on.Get, "POST": on.Post, "PUT": on.Put, "DELETE": on.Delete} {
			known := map[string]parameter{}
			for _, p := range op.Parameters {
				p = cmp.Or(described.Components.Parameters[path.Base(p.Ref)], p)
				if p.In == "query" {
					known[p.Name] = p
				}
			}
			all[method+" "+route] = known
		}
	}
	return all, err
})

// strict refuses a query parameter that the OpenAPI document does not list for the route.
// If it were ignored, a misspelt filter would list every run, and a DELETE with ?version=
// would delete every version.
func strict(pattern string, handle reply.Handler) reply.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil { // URL.Query would skip that pair
			return errkind.Invalid.Errorf("parameters are written like ?a=1&b=2; write ; and %% in them as %%3B and %%25")
		}
		for name, values := range query {
			all, err := queries()
			if err != nil {
				return err
			}
			known := all[strings.Replace(pattern, "...", "", 1)]
			switch p, ok := known[name]; {
			case len(known) == 0:
				return errkind.Invalid.Errorf("this route takes no parameters, and was given %.80q", name)
			case !ok:
				names := slices.Sorted(maps.Keys(known))
				return errkind.Invalid.Errorf("this route has no parameter %.80q%s", name, cmp.Or(suggest.Hint(name, names), "; it has "+strings.Join(names, ", ")))
			case len(values) > 1:
				return errkind.Invalid.Errorf("give %s only once", name)
			case p.Schema.Type == "boolean" && values[0] != "true" && values[0] != "false":
				return errkind.Invalid.Errorf("%s must be true or false", name)
			}
		}
		return handle(w, r)
	}
}
