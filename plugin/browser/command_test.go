package browser_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/killtest"
)

func TestTheCommandsRender(t *testing.T) {
	t.Parallel()
	const page = `<body><script>document.body.append("built" + 6 * 7)</script>`
	dir, s := t.TempDir(), newSite(t, map[string]string{"/page": page})
	rules := "name: a\nstart_urls: [" + s.URL + "/page]\npages: {a: {fields: {text: body}}}"
	for name, text := range map[string]string{"page.html": page, "a.yaml": rules} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{
		{"select", "page.html", "--css", "body::text"},
		{"fetch", s.URL + "/page"},
		{"shell", s.URL + "/page", "-c", "css body::text"},
		{"parse", s.URL + "/page", "--spider", "a.yaml"},
	} {
		p := killtest.Start(t, dir, nil, append(args, "--render", "-s", "BROWSER_URL="+sharedBrowser(t), "-s", "RENDER_QUIET_TIME=0")...)
		contains(t, p.Expect(0).Stdout(), "built42")
	}
	failed := killtest.Start(t, dir, nil, "select", "page.html", "--css", "p", "--render", "-s", "BROWSER_PATH=./absent")
	equal(t, "it fails", failed.Wait() > 0, true)
	told := failed.Stderr()
	equal(t, "messages in "+told, strings.Count(told, "set BROWSER_PATH"), 1)
}
