package feed_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/skitter/skitter/internal/feed"
	_ "github.com/skitter/skitter/internal/feed/database"
	"github.com/skitter/skitter/internal/feed/feedtest"
	_ "github.com/skitter/skitter/internal/web/ftp"
	_ "github.com/skitter/skitter/plugin/parquet"
	_ "github.com/skitter/skitter/plugin/s3"
	_ "github.com/skitter/skitter/plugin/xlsx"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var good = feedtest.Good

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := read(t, path); got != want {
		t.Errorf("%s has %q; want %q", filepath.Base(path), got, want)
	}
}

// listing describes every file under dir, hidden ones too, as "name=content".
func listing(t *testing.T, dir string) string {
	t.Helper()
	var files []string
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name, _ := filepath.Rel(dir, path)
			files = append(files, filepath.ToSlash(name)+"="+read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(files, " ")
}

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return string(stdout)
}

func logging(opts feed.Options) (feed.Options, fmt.Stringer) {
	var log bytes.Buffer
	opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	return opts, &log
}
