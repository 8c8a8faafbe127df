package database_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/killtest"
)

func (s *subject) products(t *testing.T, table string) (products []killtest.Product) {
	t.Helper()
	rows, err := s.Query("SELECT sku, name, price FROM " + table)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var p killtest.Product
		if err := rows.Scan(&p.SKU, &p.Name, &p.Price); err != nil {
			t.Fatal(err)
		}
		products = append(products, p)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return products
}

// The job forgets what it can, which must not be what an atomic feed is owed.
func (s *subject) testKills(t *testing.T) {
	killtest.Repeat(t, 12, func(c *killtest.Crawl) {
		c.KillUntilDone("-s", "JOBDIR=job", "-s", "JOB_KEEP_ITEMS=1", "-o", s.feed("killed").URI, "-o", s.feed("killed_whole", "atomic=true").URI)
		c.Site.Check(t, s.products(t, "killed"))
		c.Site.Check(t, s.products(t, "killed_whole"))
		s.exec(t, "DROP TABLE killed", "DROP TABLE killed_whole")
	})
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Three crawls lose their database in mid-crawl. One waits for it, one is killed
// meanwhile, and one gives up.
func (s *subject) testRestartInMidCrawl(t *testing.T) {
	type attempt struct {
		*killtest.Crawl
		process *killtest.Process
		args    []string
		release func()
	}
	crawls := map[string]*attempt{}
	for table, retries := range map[string]string{"waited": "20", "killed_too": "20", "gave_up": "0"} {
		a := &attempt{Crawl: killtest.New(t, killtest.NewSite(t, 200, 25*time.Millisecond), 1)}
		a.args = []string{"-s", "JOBDIR=job", "-s", "FEED_RETRY_DELAY=50ms", "-s", "FEED_RETRY_TIMES=" + retries, "-o", s.feed(table).URI}
		a.process = a.Start(a.args...)
		a.Site.Await(a.process, 100)
		a.release, crawls[table] = a.Site.Hold(), a
		defer a.release()
	}
	for table := range crawls {
		until(t, "the first rows", func() bool { return s.QueryRow("SELECT sku FROM "+table).Scan(new(string)) == nil })
	}
	s.server.Crash()
	for _, a := range crawls {
		a.release()
	}
	crawls["gave_up"].process.Expect(3, "gave up")
	for _, table := range []string{"waited", "killed_too"} {
		until(t, "a retry", func() bool { return strings.Contains(crawls[table].process.Stderr(), "trying again") })
	}
	crawls["killed_too"].process.Signal(os.Kill)
	crawls["killed_too"].process.Wait()

	unstarted := killtest.New(t, killtest.NewSite(t, 1, 0), 1)
	unstarted.Start("-o", s.feed("unreached").URI).Expect(3)
	if unstarted.Site.Requests() > 0 {
		t.Error("the crawl began without its database")
	}

	s.server.Start(t)
	crawls["waited"].process.Expect(0)
	crawls["killed_too"].KillUntilDone(crawls["killed_too"].args...)
	crawls["gave_up"].Start(crawls["gave_up"].args...).Expect(0)
	for table, a := range crawls {
		a.Site.Check(t, s.products(t, table))
	}
}
