package browser_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/killtest"
)

func TestTheCommandsRender(t *testing.T) {
	t.Parallel()
	const page = `<body><script>document.body.append(6 * 7)</script>`
	dir, s := t.TempDir(), newSite(t, map[string]string{"/page": page})
	if err := os.WriteFile(filepath.Join(dir, "page.html"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"select", "page.html", "--css", "body::text"},
		{"select", s.URL + "/page", "--css", "body::text"},
	} {
		p := killtest.Start(t, dir, nil, append(args, "--render", "-s", "BROWSER_URL="+sharedBrowser(t), "-s", "RENDER_QUIET_TIME=0")...)
		contains(t, p.Expect(0).Stdout(), "42")
	}
	told := killtest.Start(t, dir, nil, "select", "page.html", "--css", "p", "--render", "-s", "BROWSER_PATH=./absent").Expect(1).Stderr()
	equal(t, "messages in "+told, strings.Count(told, "set BROWSER_PATH"), 1)
}
