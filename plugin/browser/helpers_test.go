package browser_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/chromium"
	_ "github.com/skitter/skitter/plugin/browser"
)

// shared is one browser for all the tests that do not end theirs.
var shared struct {
	once    sync.Once
	process *chromium.Process
	url     string
	err     error
}

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(withSharedBrowser{m})
}

type withSharedBrowser struct{ *testing.M }

func (m withSharedBrowser) Run() int {
	status := m.M.Run()
	if shared.process != nil {
		_ = shared.process.Stop()
	}
	return status
}

func sharedBrowser(t testing.TB) string {
	path := testenv.Chromium(t)
	shared.once.Do(func() {
		address := freeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		// Like a user's own browser, it could reach the tests' servers by itself.
		shared.process, shared.err = chromium.Start(path, []string{
			"--remote-debugging-port=" + port, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		})
		if shared.url = "http://" + address; shared.err == nil {
			eventually(t, "the browser to listen", func() bool {
				conn, err := net.Dial("tcp", address)
				return err == nil && conn.Close() == nil
			})
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.url
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A site serves pages on loopback, and remembers what it was asked.
type site struct {
	*httptest.Server
	*http.ServeMux

	mu          sync.Mutex
	asked       map[string][]http.Header // by path
	connections int
}

func newSite(t testing.TB, pages map[string]string) *site {
	s := &site{ServeMux: http.NewServeMux(), asked: map[string][]http.Header{}}
	for path, body := range pages {
		s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { write(w, path, body) })
	}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked[r.URL.Path] = append(s.asked[r.URL.Path], r.Header)
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if state == http.StateNew {
			s.connections++
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func write(w http.ResponseWriter, path, body string) {
	_, extension, _ := strings.Cut(path, ".")
	w.Header().Set("Content-Type", map[string]string{"": "text/html", "js": "text/javascript", "json": "application/json", "txt": "text/plain"}[extension])
	w.Header().Set("Access-Control-Allow-Origin", "*")
	fmt.Fprint(w, body)
}

func (s *site) requests(path string) []http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[path]
}

func (s *site) hits(path string) int { return len(s.requests(path)) }

// elsewhere is the site's URL under another host name.
func (s *site) elsewhere() string { return strings.Replace(s.URL, "127.0.0.1", "localhost", 1) }

// A trip is a crawl of some requests, and what came of it.
type trip struct {
	requests []*skitter.Request
	domains  []string
	parse    skitter.Callback

	mu     sync.Mutex
	pages  []*skitter.Response
	fates  []skitter.RequestFinished
	log    bytes.Buffer
	stats  *skitter.Stats
	result *crawl.Result
	err    error
}

type set = map[string]any

func rendered(url string, render skitter.Render, opts ...skitter.Option) *skitter.Request {
	return skitter.NewRequest(url, nil, append(opts, skitter.WithRender(render))...)
}

func tripTo(requests ...*skitter.Request) *trip { return &trip{requests: requests} }

func (*trip) Name() string { return "trip" }

func (tr *trip) Config() skitter.Config { return skitter.Config{AllowedDomains: tr.domains} }

func (tr *trip) Start(c *skitter.Start) error {
	for _, r := range tr.requests {
		if err := c.Send(r); err != nil {
			return err
		}
	}
	return nil
}

func (tr *trip) Parse(p *skitter.Page) error {
	if tr.parse != nil {
		return tr.parse(p)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.pages = append(tr.pages, p.Response)
	return nil
}

// run uses the shared browser, unless the settings name a BROWSER_URL.
func (tr *trip) run(t testing.TB, settings set, opts ...crawl.Option) *trip {
	t.Helper()
	all := set{"RENDER_QUIET_TIME": "150ms", "RENDER_TIMEOUT": "1m", "RETRY_BACKOFF_BASE": "1ms"}
	maps.Copy(all, settings)
	if all["BROWSER_URL"] == nil {
		all["BROWSER_URL"] = sharedBrowser(t)
	}
	for name, value := range all {
		opts = append(opts, crawl.Set(name, value))
	}
	c, err := crawl.New(tr, append(opts, crawl.LogTo(&tr.log), crawl.On(func(fate skitter.RequestFinished) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.fates = append(tr.fates, fate)
	}))...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Minute)
	defer cancel()
	tr.stats = c.Stats()
	tr.result, tr.err = c.Run(ctx)
	return tr
}

// page returns the trip's one page.
func (tr *trip) page(t testing.TB) *skitter.Response {
	t.Helper()
	if tr.err != nil || len(tr.pages) != 1 {
		t.Fatalf("%d pages, error %v\n%s", len(tr.pages), tr.err, &tr.log)
	}
	return tr.pages[0]
}

// ended checks the fate of the trip's one request.
func (tr *trip) ended(t testing.TB, fate skitter.Fate, words ...string) {
	t.Helper()
	if len(tr.fates) != 1 || tr.fates[0].Fate != fate {
		t.Fatalf("fates %+v, want one %s\n%s", tr.fates, fate, &tr.log)
	}
	contains(t, tr.fates[0].Reason, words...)
}

func visit(t testing.TB, url string, render skitter.Render) *skitter.Response {
	t.Helper()
	return tripTo(rendered(url, render)).run(t, nil).page(t)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

func texts(resp *skitter.Response, css string) string {
	return strings.Join(resp.CSS(css).Texts(), ",")
}

// add is a script's function that puts an <li> on the page.
const add = `<script>const add = (text) => document.body.appendChild(document.createElement("li")).append(text)</script><body>`
