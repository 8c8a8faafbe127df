package middleware_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// A site is a loopback server that remembers what it was asked. As a crawl's proxy
// it stands for every host name, none of which is then looked up.
type site struct {
	*httptest.Server

	mu   sync.Mutex
	hits []*hit
}

type hit struct {
	method, host, path, body string
	header                   http.Header
	at                       time.Time
	open                     int // requests in hand, this one included
}

// routes maps paths to handlers. "*" is for all others but /robots.txt.
type routes map[string]http.HandlerFunc

func serve(t testing.TB, r routes) *site { return startSite(t, r, (*httptest.Server).Start) }

func startSite(t testing.TB, handlers routes, start func(*httptest.Server)) *site {
	s := &site{}
	open := 0
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		open++
		s.hits = append(s.hits, &hit{method: r.Method, host: r.Host, path: r.URL.Path, body: string(body), header: r.Header, at: time.Now(), open: open})
		s.mu.Unlock()
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			open--
		}()
		switch {
		case handlers[r.URL.Path] != nil:
			handlers[r.URL.Path](w, r)
		case handlers["*"] != nil && r.URL.Path != "/robots.txt":
			handlers["*"](w, r)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	start(s.Server)
	t.Cleanup(s.Close)
	return s
}

// asked returns the requests for these paths, or all requests, in order.
func (s *site) asked(paths ...string) []*hit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.hits), func(h *hit) bool { return len(paths) > 0 && !slices.Contains(paths, h.path) })
}

func (s *site) only(t *testing.T, path string) *hit {
	t.Helper()
	hits := s.asked(path)
	if len(hits) != 1 {
		t.Fatalf("%s was asked for %d times", path, len(hits))
	}
	return hits[0]
}

// deadAddress is a loopback port that was ours a moment ago.
func deadAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// reply answers with a status, a body and header lines.
func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for _, line := range header {
			name, value, _ := strings.Cut(line, ": ")
			if name == "Content-Type" {
				w.Header().Del(name)
			}
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func ok(body string, header ...string) http.HandlerFunc { return reply(http.StatusOK, body, header...) }

func moved(status int, to string, header ...string) http.HandlerFunc {
	return reply(status, "", append(header, "Location: "+to)...)
}

// inTurn uses each handler once, and the last from then on.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		handler := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		mu.Unlock()
		handler(w, r)
	}
}

func after(d time.Duration, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(d)
		handler(w, r)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func links(urls ...string) (page string) {
	for _, url := range urls {
		page += `<a href="` + url + `"></a>`
	}
	return page
}

func numbered(format string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// A spider follows every link, and keeps the pages that it is given.
type spider struct {
	start      []*skitter.Request
	domains    []string
	components []skitter.Component
	reject     func(*skitter.Response) bool
	then       skitter.Callback // for each page

	mu    sync.Mutex
	pages []*skitter.Response
}

func visiting(urls ...string) *spider {
	s := &spider{}
	for _, url := range urls {
		s.start = append(s.start, &skitter.Request{URL: url})
	}
	return s
}

func sending(requests ...*skitter.Request) *spider { return &spider{start: requests} }

func (*spider) Name() string { return "test" }

func (s *spider) Config() skitter.Config {
	return skitter.Config{AllowedDomains: s.domains, Components: s.components, Reject: s.reject}
}

func (s *spider) Start(c *skitter.Start) error {
	for _, r := range s.start {
		if err := c.Send(r); err != nil {
			return err
		}
	}
	return nil
}

func (s *spider) Parse(p *skitter.Page) error {
	s.mu.Lock()
	s.pages = append(s.pages, p.Response)
	s.mu.Unlock()
	p.Follow(p.CSS("a"), s.Parse)
	if s.then != nil {
		return s.then(p)
	}
	return nil
}

// An outcome is all that a user learns from a crawl.
type outcome struct {
	*crawl.Result
	t     testing.TB
	err   error
	log   string
	pages []*skitter.Response
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func options(log io.Writer, settings []string) []crawl.Option {
	opts := []crawl.Option{crawl.LogTo(log), crawl.Set("RETRY_BACKOFF_BASE", "1ms")}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		opts = append(opts, crawl.Set(name, value))
	}
	return opts
}

// run crawls with settings written as on a command line.
func run(t testing.TB, s *spider, settings ...string) *outcome {
	t.Helper()
	return runWith(t, s, settings)
}

func runWith(t testing.TB, s *spider, settings []string, more ...crawl.Option) *outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var log lockedBuffer
	s.pages = nil
	result, err := crawl.Run(ctx, s, append(options(&log, settings), more...)...)
	if result == nil || ctx.Err() != nil {
		t.Fatalf("%v\n%s", err, &log.text)
	}
	return &outcome{Result: result, t: t, err: err, log: log.text.String(), pages: s.pages}
}

// wantRefused checks that a crawl does not begin, and returns why.
func wantRefused(t *testing.T, mention string, settings ...string) string {
	t.Helper()
	_, err := crawl.New(visiting(), options(io.Discard, settings)...)
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Fatalf("%q: got %v, want a mention of %q", settings, err, mention)
	}
	return err.Error()
}

// wantFates takes them sorted, as in "done=2 robots=1".
func (o *outcome) wantFates(want string) *outcome {
	o.t.Helper()
	var got []string
	for _, fate := range slices.Sorted(maps.Keys(o.Fates)) {
		if o.Fates[fate] > 0 {
			got = append(got, fmt.Sprintf("%s=%d", fate, o.Fates[fate]))
		}
	}
	if strings.Join(got, " ") != want {
		o.t.Fatalf("fates %s, want %s\n%s", got, want, o.log)
	}
	return o
}

func (o *outcome) wantStats(pairs ...string) *outcome {
	o.t.Helper()
	for _, pair := range pairs {
		if key, want, _ := strings.Cut(pair, "="); fmt.Sprint(o.Stats[key]) != want {
			o.t.Errorf("%s is %v, want %s", key, o.Stats[key], want)
		}
	}
	return o
}

func (o *outcome) wantLog(mention string) *outcome {
	o.t.Helper()
	if !strings.Contains(o.log, mention) {
		o.t.Errorf("the log lacks %q:\n%s", mention, o.log)
	}
	return o
}

func (o *outcome) wantUnsaid(secret string) {
	o.t.Helper()
	if said := fmt.Sprint(o.log, o.err, o.Problems, o.Stats); strings.Contains(said, secret) {
		o.t.Errorf("%q is told in %s", secret, said)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
