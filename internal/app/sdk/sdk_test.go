package sdk_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skitter/skitter/internal/app/sdk"
)

func TestAnUpgradeReplacesTheSourceAndKeepsTheProjectsOwnNeeds(t *testing.T) {
	dir := t.TempDir()
	own := "module p\n\nrequire (\n\ta.test/newer v1.5.0\n\ta.test/own v1.0.0\n)\n"
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(own), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, version := range []string{"v1.1.0", "v1.2.0"} {
		sdk.Register(map[string]fs.FS{".": fstest.MapFS{
			"go.mod":        {Data: []byte("module s\ngo 1.26\ngodebug x509negativeserial=1\nrequire a.test/newer " + version + "\nrequire a.test/lib " + version + "\n")},
			"go.sum":        {Data: []byte("a.test/lib " + version + " h1:x\n")},
			version + ".go": {},
			"a_test.go":     {},
		}})
		if err := sdk.Provide(dir, "module"); err != nil {
			t.Fatal(err)
		}
	}
	mod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	sum, _ := os.ReadFile(filepath.Join(dir, "go.sum"))
	for _, want := range []string{"go 1.26", "godebug x509negativeserial=1", "a.test/newer v1.5.0\n", "a.test/own v1.0.0\n", "a.test/lib v1.2.0 // indirect", "a.test/lib v1.2.0 h1:x"} {
		if !strings.Contains(string(mod)+string(sum), want) {
			t.Errorf("no %q in\n%s%s", want, mod, sum)
		}
	}
	if sources, _ := fs.Glob(os.DirFS(dir), "module/*.go"); len(sources) != 1 || sources[0] != "module/v1.2.0.go" {
		t.Errorf("the module has %v", sources)
	}
}
