package speed

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/cli"
)

var extraFlags = flag.String("crawl", "", "more flags for each crawl, such as --profile=/tmp/cpu.prof")

// asCommand makes the test binary a Go project with one spider.
const asCommand = "SPEED_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main(cli.Project{Spiders: []func() skitter.Spider{func() skitter.Spider { return &Shop{} }}})
	}
	os.Exit(m.Run())
}

// crawl runs a stored crawl, and returns its CPU time. The rules are in spider.yaml.
func crawl(b *testing.B, program, rules string, wantItems int, args ...string) time.Duration {
	b.Helper()
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "spider.yaml"), []byte(rules), 0o600); err != nil {
		b.Fatal(err)
	}
	args = append(args, "-s", "JOBDIR=job", "-O", "items.jsonl")
	args = append(args, strings.Fields(*extraFlags)...)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), asCommand+"=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	items, err := os.ReadFile(filepath.Join(dir, "items.jsonl"))
	if got := bytes.Count(items, []byte("\n")); got != wantItems {
		b.Fatalf("%d items, want %d (%v)", got, wantItems, err)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
