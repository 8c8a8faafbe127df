package surface

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

// layers lists the module's folders from top to bottom. A package may import those of
// its own folder and of folders further down. "." is the root package.
var layers = []string{
	"examples", "cmd", "internal/test",
	"cli", "internal/server", "internal/app", "plugin", "skittertest", "crawl", "rules", "spiders",
	"internal/builtin", "internal/engine", "internal/history", "internal/job", "internal/feed",
	".", "internal/extract", "internal/web", "selector", "settings", "internal/base",
}

// apart lists the imports that point down and are forbidden all the same.
var apart = map[string][]string{
	"cli":              {"plugin"}, // a program chooses its plug-ins
	"internal/server":  {"plugin"},
	"internal/app":     {"plugin"},
	"internal/builtin": {"internal/feed"}, // what they share is in internal/web/remote
	"internal/job":     {"internal/feed"}, // feeds read a job, which knows nothing of them
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/skitter/skitter"
	layerOf := func(pkg string) string {
		if pkg == module || pkg == module+"/internal" { // the latter holds only the embedded source
			return "."
		}
		for dir := strings.TrimPrefix(pkg, module+"/"); dir != "."; dir = path.Dir(dir) {
			if slices.Contains(layers, dir) {
				return dir
			}
		}
		t.Fatalf("%s is in no layer; move it into one of %v", pkg, layers)
		return ""
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testenv.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		names := strings.Fields(line)
		from := layerOf(names[0])
		for _, imported := range names[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			switch to := layerOf(imported); {
			case to == "internal/test" && from != to:
				t.Errorf("%s imports %s, which is only for tests", names[0], imported)
			case slices.Index(layers, to) < slices.Index(layers, from):
				t.Errorf("%s imports %s, which is above it", names[0], imported)
			case slices.Contains(apart[from], to):
				t.Errorf("%s imports %s, but %s must not depend on %s", names[0], imported, from, to)
			}
		}
	}
}
