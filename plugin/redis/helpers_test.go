package redis_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/test/killtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.RunMostlyWaiting(m) }

// A fleet starts real workers of one rule spider in one folder.
type fleet struct {
	testing.TB
	server *testenv.Server
	dir    string
	url    string // of its job
	args   []string
}

// pageRules takes an item from each page, and follows its links.
const pageRules = `name: pages
args:
  base: {required: true}
start_urls: ["${base}/"]
key: [path]
pages:
  page:
    follow:
      - css: a
    fields:
      path: h1
      text: p
`

func newFleet(t testing.TB, server *testenv.Server, rules, base string, args ...string) *fleet {
	t.Helper()
	f := &fleet{TB: t, server: server, dir: t.TempDir(), url: server.URL + "?job=j"}
	f.args = append([]string{"runspider", "spider.yaml", "-a", "base=" + base}, args...)
	f.write("spider.yaml", rules)
	return f
}

func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) write(name, text string) {
	f.Helper()
	if err := os.WriteFile(f.path(name), []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) lines(name string) []string {
	text, _ := os.ReadFile(f.path(name))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (f *fleet) start(args ...string) *killtest.Process {
	f.Helper()
	return killtest.Start(f, f.dir, []string{"SKITTER_REDIS_URL=" + f.url}, append(f.args[:len(f.args):len(f.args)], args...)...)
}

func (f *fleet) job(command string, args ...string) *killtest.Process {
	f.Helper()
	return killtest.Start(f, f.dir, nil, append([]string{"job", command, f.url}, args...)...)
}

// status is empty until the job exists.
func (f *fleet) status() (o job.Overview) {
	f.Helper()
	view, err := job.OpenView(f.url)
	if _, missing := errors.AsType[*job.RefusedError](err); missing {
		return o
	} else if err != nil {
		f.Fatal(err)
	}
	defer view.Close()
	overview, err := view.Status(0)
	if err != nil {
		f.Fatal(err)
	}
	return *overview
}

// together starts n workers, and lets the site answer only once all have joined.
func (f *fleet) together(n int, s *site, args ...string) (workers []*killtest.Process) {
	f.Helper()
	s.gate.Lock()
	defer s.gate.Unlock()
	for range n {
		workers = append(workers, f.start(args...))
	}
	f.await("the workers", func() bool {
		for _, w := range workers {
			if strings.Contains(w.Stderr(), "skitter:") {
				f.Fatal(w.Stderr())
			}
		}
		return len(f.status().Workers) == n
	})
	s.opened = time.Now()
	return workers
}

func (f *fleet) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

func expectAll(workers []*killtest.Process, status int, words ...string) {
	for _, w := range workers {
		w.Expect(status, words...)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func writePage(w http.ResponseWriter, r *http.Request, text string, links ...string) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintf(w, "<h1>%s</h1><p>%s</p>", r.URL.Path, text)
	for _, link := range links {
		fmt.Fprintf(w, "<a href=%q>link</a>", link)
	}
}
