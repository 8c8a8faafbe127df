package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skitter/skitter/internal/app/demo"
	"github.com/skitter/skitter/internal/test/testenv"
)

// TestScripts runs testdata/script against the built binary. Each script has a demo
// shop of 50 products at $SHOP, its rule file at $SHOP_RULES, [sampleSite] at $SITE,
// and one more command:
//
//	exits STATUS PROGRAM ARGS...
func TestScripts(t *testing.T) {
	bin := filepath.Dir(testenv.Binary(t))
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			shop := httptest.NewServer(demo.Handler(50))
			env.Defer(shop.Close)
			env.Setenv("SHOP", shop.URL)
			sampleSite(env)
			env.Setenv("SHOP_RULES", filepath.Join(testenv.Root(), "internal", "app", "demo", "shop.yaml"))
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
