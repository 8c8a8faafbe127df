package main

import (
	"bytes"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skitter/skitter/internal/app/demo"
	"github.com/skitter/skitter/internal/test/testenv"
)

type editsKey struct{}

// TestChecks runs testdata/checks. Each script has [sampleSite] at $SITE, and at $SHOP
// a demo shop of 50 products, whose pages this command changes from then on:
//
//	redesign [OLD NEW]...
func TestChecks(t *testing.T) {
	t.Parallel()
	bin := filepath.Dir(testenv.Binary(t))
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "checks"),
		Setup: func(env *testscript.Env) error {
			var edits atomic.Pointer[strings.Replacer]
			edits.Store(strings.NewReplacer())
			pages := demo.Handler(50)
			shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				page := httptest.NewRecorder()
				pages.ServeHTTP(page, r)
				maps.Copy(w.Header(), page.Header())
				w.WriteHeader(page.Code)
				_, _ = edits.Load().WriteString(w, page.Body.String())
			}))
			env.Defer(shop.Close)
			sampleSite(env)
			env.Values[editsKey{}] = &edits
			env.Setenv("SHOP", shop.URL)
			env.Setenv("SHOP_RULES", filepath.Join(testenv.Root(), "internal", "app", "demo", "shop.yaml"))
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"redesign": func(ts *testscript.TestScript, _ bool, pairs []string) {
				ts.Value(editsKey{}).(*atomic.Pointer[strings.Replacer]).Store(strings.NewReplacer(pairs...))
			},
		},
	})
}

func TestTheSharedShopsRedesignIsNoticed(t *testing.T) {
	t.Parallel()
	dir, rules := t.TempDir(), filepath.Join(testenv.Shared(t, "spiders"), "shop.yaml")
	site := filepath.Join(dir, "site")
	if output, err := exec.Command("go", "build", "-C", testenv.Shared(t, "site"), "-buildvcs=false", "-o", site).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	free := httptest.NewServer(nil)
	address := free.Listener.Addr().String()
	free.Close()
	serve := func(flags ...string) (stop func()) {
		cmd := exec.CommandContext(t.Context(), site, append(flags, "-addr", address, "-products", "100")...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for range 3000 {
			if conn, err := net.Dial("tcp", address); err == nil {
				_ = conn.Close()
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	}
	expect := func(status int, command string, words ...string) {
		t.Helper()
		cmd := exec.Command(testenv.Binary(t), append(strings.Fields(command), rules, "-a", "base=http://"+address)...)
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		for _, word := range words {
			if cmd.ProcessState.ExitCode() != status || !bytes.Contains(output, []byte(word)) {
				t.Fatalf("%s: %v, want status %d and %q:\n%s", command, cmd.ProcessState, status, word, output)
			}
		}
	}
	stop := serve()
	expect(0, "check", "1 contract passed")
	expect(0, "runspider -s JOBDIR=job --again", "price 100%")
	stop()
	defer serve("-redesign")()
	expect(1, "check", "field price (p.price) is empty")
	expect(1, "runspider -s JOBDIR=job --again", "field price (p.price) is filled in 0%", "down from 100%", "now at p.amount")
}
