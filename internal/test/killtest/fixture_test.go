package killtest_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/test/killtest"
)

var update = flag.Bool("update", false, "store the current format's fixture anew; never once that format is released")

var fixtureArgs = []string{"-s", "JOBDIR=job", "-O", "out.json", "-O", "out.csv.gz", "--again"}

func proxyEnv(url string) []string { return []string{"http_proxy=" + url, "no_proxy=", "NO_PROXY="} }

// fixturesOf returns the fixtures of one kind, of which there must be one at least.
func fixturesOf(t *testing.T, kind string) []string {
	t.Helper()
	fixtures, _ := filepath.Glob(filepath.Join("testdata", kind+"*"))
	if len(fixtures) == 0 {
		t.Fatal("no fixture")
	}
	return fixtures
}

// replaceFolder makes to a copy of from.
func replaceFolder(t *testing.T, to, from string) {
	t.Helper()
	if err := errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from))); err != nil {
		t.Fatal(err)
	}
}

// throughProxy gives the site an address that does not change with its port.
func throughProxy(t *testing.T) *killtest.Crawl {
	c := killtest.New(t, killtest.NewSite(t, 40, 0), 1)
	c.Args = append(c.Args, "-a", "base=http://shop.test")
	c.Env = proxyEnv(c.Site.URL)
	return c
}

// A fixture is a job in its second run, with requests that are half way through
// their redirects and retries, a login, withheld items and two feeds. Every
// released format keeps one.
func TestStoredJobsResume(t *testing.T) {
	current := filepath.Join("testdata", fmt.Sprint("format", job.Format))
	if *update {
		storeFixture(t, current)
	}
	fixtures, _ := filepath.Glob(filepath.Join("testdata", "format*"))
	if !slices.Contains(fixtures, current) {
		t.Fatalf("%s is missing; run this test with -update", current)
	}
	for _, fixture := range fixtures {
		c := throughProxy(t)
		if err := os.CopyFS(c.Dir, os.DirFS(fixture)); err != nil {
			t.Fatal(err)
		}
		status := killtest.Start(t, c.Dir, nil, "job", "status", "job").Expect(0).Stdout()
		if !strings.Contains(status, "run 2 of 2: stopped") {
			t.Errorf("%s:\n%s", fixture, status)
		}
		c.Start(fixtureArgs[:len(fixtureArgs)-1]...).Expect(0, "(run 2) finished") // --again would begin run 3
		killtest.Start(t, c.Dir, nil, "job", "export", "job", "--run", "1", "-O", "first.xml").Expect(0)
		for _, name := range []string{"out.json", "out.csv.gz", "first.xml"} {
			c.Site.Check(t, killtest.Read(t, c.Path(name)))
		}
		if c.Site.Asked("/login")+c.Site.Asked("/p/1") > 0 {
			t.Errorf("%s: pages that were done were fetched again", fixture)
		}
	}
}

func storeFixture(t *testing.T, path string) {
	c, fresh := throughProxy(t), throughProxy(t)
	c.Start(fixtureArgs...).Expect(0)
	c.Env = fresh.Env // a site that fails again
	c.Start(append(fixtureArgs, "-s", "CLOSESPIDER_ITEMCOUNT=20", "-s", "RETRY_PRIORITY_ADJUST=-5", "-s", "REDIRECT_PRIORITY_ADJUST=-5")...).Expect(0)
	if err := os.Remove(c.Path("shop.yaml")); err != nil {
		t.Fatal(err)
	}
	replaceFolder(t, path, c.Dir)
}
