package browser_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/killtest"
)

// renderedCrawl is the kill test's, with every page in a browser of the crawl's own.
func renderedCrawl(t *testing.T, products int, seed uint64) (*killtest.Crawl, ownBrowser) {
	browser := newOwnBrowser(t)
	c := killtest.New(t, killtest.NewSite(t, products, 100*time.Millisecond), seed)
	c.Env = []string{"TMPDIR=" + browser.dir}
	c.Args = append(c.Args, "-s", "JOBDIR=job", "-O", "out.csv", "-s", "RENDER_TIMEOUT=2m", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=2")
	rules := strings.NewReplacer("  listing:\n", "  listing:\n    render: {wait_for: a}\n", "  product:\n", "  product:\n    render: {wait_for: h1}\n")
	if err := os.WriteFile(c.Path("shop.yaml"), []byte(rules.Replace(killtest.Rules)), 0o600); err != nil {
		t.Fatal(err)
	}
	return c, browser
}

func TestKillsLoseNoItemAndLeaveNoBrowser(t *testing.T) {
	t.Parallel()
	kills := 0
	for seed := uint64(1); kills < killtest.Kills(t, 4); seed++ {
		c, browser := renderedCrawl(t, 12, seed)
		c.KillUntilDone()
		c.Site.Check(t, killtest.Read(t, c.Path("out.csv")))
		browser.checkGone(t)
		kills += c.Kills
	}
	t.Logf("%d kills", kills)
}

func TestAFrozenBrowserDiesWithTheCrawl(t *testing.T) {
	t.Parallel()
	c, browser := renderedCrawl(t, 1, 1)
	defer c.Site.Hold()()
	p := c.Start()
	eventually(t, "the listing to be rendered", func() bool { return c.Site.Asked("/p/1") > 0 })
	pids := browser.processes("--remote-debugging-pipe")
	if len(pids) == 0 {
		t.Fatalf("no browser is running:\n%s", p.Stderr())
	}
	for _, pid := range pids {
		if group, _ := syscall.Getpgid(pid); group == pid {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
		}
	}
	p.Signal(os.Kill)
	browser.checkGone(t)
}
