package browser_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/killtest"
)

// renderedCrawl is the kill test's, with every page in a browser of the crawl's own.
func renderedCrawl(t *testing.T, products int) (*killtest.Crawl, ownBrowser) {
	browser := newOwnBrowser(t)
	c := killtest.New(t, killtest.NewSite(t, products, 10*time.Millisecond), 0)
	c.Env = []string{"TMPDIR=" + browser.dir}
	c.Args = append(c.Args, "-s", "JOBDIR=job", "-O", "out.csv", "-s", "RENDER_TIMEOUT=2m", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=2")
	rules := strings.NewReplacer("  listing:\n", "  listing:\n    render: {wait_for: a}\n", "  product:\n", "  product:\n    render: {wait_for: h1}\n")
	if err := os.WriteFile(c.Path("shop.yaml"), []byte(rules.Replace(killtest.Rules)), 0o600); err != nil {
		t.Fatal(err)
	}
	return c, browser
}

// The kills go by the site's requests alone. Those of KillUntilDone come sooner after
// the last request than a browser can start.
func TestKillsLoseNoItemAndLeaveNoBrowser(t *testing.T) {
	t.Parallel()
	const perCrawl = 3
	for seed := range uint64((killtest.Kills(t, perCrawl) + perCrawl - 1) / perCrawl) {
		c, browser := renderedCrawl(t, 16)
		random := rand.New(rand.NewPCG(seed, 0))
		for range perCrawl {
			asked := c.Site.Requests()
			p := c.Start()
			c.Site.Await(p, asked+3+random.IntN(5))
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			p.Signal(os.Kill)
			p.Wait()
			browser.checkGone(t)
		}
		c.Start().Expect(0)
		c.Site.Check(t, killtest.Read(t, c.Path("out.csv")))
		browser.checkGone(t)
	}
}

func TestAFrozenBrowserDiesWithTheCrawl(t *testing.T) {
	t.Parallel()
	c, browser := renderedCrawl(t, 1)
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
