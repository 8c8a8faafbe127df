package html

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	xhtml "golang.org/x/net/html"

	"github.com/skitter/skitter/internal/base/tree"
	"github.com/skitter/skitter/internal/test/testenv"
)

type page struct{ path, src string }

func pythonDocs(t testing.TB) (pages []page) {
	t.Helper()
	err := filepath.WalkDir(testenv.PythonDocs(t), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		data, err := os.ReadFile(path)
		pages = append(pages, page{path, string(data)})
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("read %d pages: %v", len(pages), err)
	}
	return pages
}

func TestTreesEqualOracleOnPythonDocs(t *testing.T) {
	pages := pythonDocs(t)
	for i, p := range pages {
		if testenv.Race && i%25 != 0 {
			continue // one goroutine has no race to find, and .ci/run tries them all without the detector
		}
		want, err := dumpOracle(p.src, Options{})
		if err != nil {
			t.Fatalf("%s: %v", p.path, err)
		}
		if dump(Parse(p.src, Options{}), tree.Root) != want {
			t.Errorf("%s: the trees differ", p.path)
		}
	}
}

// BenchmarkPythonDocs parses all the pages once per operation.
func BenchmarkPythonDocs(b *testing.B) {
	pages := pythonDocs(b)
	run := func(name string, parse func(string) error) {
		b.Run(name, func(b *testing.B) {
			size := 0
			for _, p := range pages {
				size += len(p.src)
			}
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, p := range pages {
					if err := parse(p.src); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
	run("skitter", func(src string) error {
		Parse(src, Options{})
		return nil
	})
	run("x-net-html", func(src string) error {
		_, err := xhtml.ParseWithOptions(strings.NewReader(src), xhtml.ParseOptionEnableScripting(false))
		return err
	})
}
