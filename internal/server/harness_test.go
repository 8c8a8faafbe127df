//go:build unix

package server_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/app/demo"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/test/testenv"
)

const (
	products = 40
	token    = "the-test's-token"
)

// A shop is the demo's, which can hold back its later products, or hide its prices.
type shop struct {
	*httptest.Server
	held, redesigned       atomic.Bool
	waiting, served, total atomic.Int64
}

func newShop(t testing.TB) *shop {
	s, pages := &shop{}, demo.Handler(products)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.total.Add(1)
		if strings.HasPrefix(r.URL.Path, "/product/") && s.served.Add(1) > products/4 {
			s.waiting.Add(1)
			defer s.waiting.Add(-1)
			for s.held.Load() && r.Context().Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
		}
		page := httptest.NewRecorder()
		pages.ServeHTTP(page, r)
		body := page.Body.String()
		if s.redesigned.Load() {
			body = strings.ReplaceAll(body, "price", "amount")
		}
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(page.Code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(func() { s.held.Store(false); s.Close() })
	return s
}

// A service is skitter serve, on the project "shop".
type service struct {
	t              testing.TB
	shop           *shop
	dir, data, url string
	flags          []string
	token          string
	client         *http.Client
	cmd            *exec.Cmd
}

func serve(t testing.TB, flags ...string) *service {
	s := prepare(t, flags...)
	s.start()
	return s
}

func prepare(t testing.TB, flags ...string) *service {
	top := t.TempDir()
	s := &service{t: t, shop: newShop(t), dir: filepath.Join(top, "shop"), data: filepath.Join(top, "data"), flags: flags}
	s.client = &http.Client{Timeout: 3 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 128}}
	s.write("skitter.yaml", "RETRY_TIMES: 0\n")
	s.write("spiders/shop.yaml", s.rules())
	t.Cleanup(func() { s.shop.held.Store(false); s.stop(syscall.SIGTERM) })
	return s
}

func (s *service) rules() string {
	return strings.Replace(string(demo.Rules), "http://"+demo.Address, s.shop.URL+"\n  password: {secret: true, default: ''}", 1)
}

func (s *service) write(name, text string) {
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

func (s *service) start() {
	s.cmd = exec.Command(testenv.Binary(s.t), append([]string{"serve", s.dir, "--addr", "127.0.0.1:0", "--data", s.data, "-L", "ERROR"}, s.flags...)...)
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), "SKITTER_TOKEN="+s.token), os.Stderr
	out, err := s.cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, s.cmd.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(s.t, err)
	s.url = strings.TrimSpace(line)
}

func (s *service) stop(signal syscall.Signal) {
	if s.cmd != nil {
		must(s.t, s.cmd.Process.Signal(signal))
		if err := s.cmd.Wait(); signal != syscall.SIGKILL {
			must(s.t, err)
		}
		s.cmd = nil
	}
}

// send makes a request such as "POST /path", with headers as names and values in turn.
func (s *service) send(line, body string, headers ...string) (int, http.Header, string) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	if s.token != "" {
		r.Header.Set("Authorization", "Bearer "+s.token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, response.Header, string(text)
}

// want checks an answer's status, and that its body has some text.
func (s *service) want(line, body string, status int, has string, headers ...string) string {
	s.t.Helper()
	got, _, text := s.send(line, body, headers...)
	if got != status || !strings.Contains(text, has) {
		s.t.Fatalf("%s %.200s %v:\ngot %d %.1500s\nwant %d with %s", line, body, headers, got, text, status, has)
	}
	return text
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// submit queues the shop's spider, with more of the request's JSON.
func (s *service) submit(id, more string) {
	s.t.Helper()
	s.want("POST /api/v1/runs", fmt.Sprintf(`{"id":%q,"project":"shop","spider":"shop"%s}`, id, more), 201, id)
}

func (s *service) run(id string) records.DetailedRun {
	s.t.Helper()
	return decode[records.DetailedRun](s.t, s.want("GET /api/v1/runs/"+id, "", 200, ""))
}

func (s *service) runs(query string) []records.Run {
	s.t.Helper()
	return decode[struct{ Runs []records.Run }](s.t, s.want("GET /api/v1/runs?"+query, "", 200, "")).Runs
}

func (s *service) await(id string, status records.Status) (r records.DetailedRun) {
	s.t.Helper()
	until(s.t, id+" is "+string(status), func() bool { r = s.run(id); return r.Status == status || r.Status.Ended() })
	if r.Status != status {
		s.t.Fatalf("run %s is %s, not %s: %s\n%s", id, r.Status, status, r.Error, s.want("GET /api/v1/runs/"+id+"/log", "", 200, ""))
	}
	return r
}

// midway starts a run, and returns when it has some items and waits for the shop.
func (s *service) midway(id, more string) records.DetailedRun {
	s.t.Helper()
	s.shop.served.Store(0)
	s.shop.held.Store(true)
	s.submit(id, more)
	s.awaitItems(id)
	return s.run(id)
}

func (s *service) awaitItems(id string) {
	s.t.Helper()
	until(s.t, id+" has items", func() bool {
		return s.shop.waiting.Load() > 0 && strings.Contains(s.want("GET /api/v1/runs/"+id+"/items", "", 200, ""), "sku")
	})
}

// wantEachOnce checks JSON lines for so many different items, and no more.
func wantEachOnce(t testing.TB, lines string, n int) {
	t.Helper()
	seen := map[string]bool{}
	for line := range strings.Lines(lines) {
		seen[line] = true
	}
	if len(seen) != n || strings.Count(lines, "\n") != n {
		t.Fatalf("got %d items, %d of them different; want %d", strings.Count(lines, "\n"), len(seen), n)
	}
}

func (s *service) export(id string) string {
	s.t.Helper()
	return s.want("GET /api/v1/runs/"+id+"/export", "", 200, "")
}

func until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !done(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// zipOf makes an archive of names and texts in turn.
func zipOf(t testing.TB, files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		w, err := archive.Create(files[i])
		must(t, err)
		_, _ = io.WriteString(w, files[i+1])
	}
	must(t, archive.Close())
	return out.String()
}

// command runs skitter, and checks its exit status and that its output has some text.
func command(t testing.TB, status int, has string, args ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir = t.TempDir()
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), has) {
		t.Fatalf("skitter %v: exit %d, %s\nwant %d with %q", args, cmd.ProcessState.ExitCode(), out, status, has)
	}
}

func together(n int, do func()) {
	var all sync.WaitGroup
	for range n {
		all.Go(do)
	}
	all.Wait()
}
