package killtest_test

import (
	"bytes"
	"database/sql"
	"os"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/skitter/skitter/internal/test/killtest"
)

var stored = []string{"-s", "JOBDIR=job", "-O", "out.json"}

// startHeld returns once a crawl has the first product's page in flight.
func startHeld(t *testing.T) (c *killtest.Crawl, p *killtest.Process, release func()) {
	c = killtest.New(t, killtest.NewSite(t, 40, 0), 1)
	release = c.Site.Hold()
	t.Cleanup(release)
	p = c.Start(stored...)
	for n := 1; c.Site.Asked("/p/1") == 0; n++ {
		c.Site.Await(p, n)
	}
	return c, p, release
}

// stopped returns a crawl that has got half way.
func stopped(t *testing.T) *killtest.Crawl {
	c := killtest.New(t, killtest.NewSite(t, 40, 0), 1)
	c.Start(append(stored, "-s", "CLOSESPIDER_ITEMCOUNT=15")...).Expect(0)
	return c
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

type change func(t *testing.T, path string)

func replacing(old, replacement string) change {
	return func(t *testing.T, path string) {
		write(t, path, bytes.ReplaceAll(read(t, path), []byte(old), []byte(replacement)))
	}
}

func keeping(share float64) change {
	return func(t *testing.T, path string) {
		data := read(t, path)
		write(t, path, data[:int(share*float64(len(data)))])
	}
}

func overwriting(from, to int) change {
	return func(t *testing.T, path string) {
		data := read(t, path)
		copy(data[from:], bytes.Repeat([]byte{0xa5}, to-from))
		write(t, path, data)
	}
}

func executing(query string) change {
	return func(t *testing.T, path string) {
		db, err := sql.Open("sqlite", path)
		if err == nil {
			defer db.Close()
			_, err = db.Exec(query)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAJobThatDoesNotFitIsLeftUntouched(t *testing.T) {
	const page = 4096
	c := stopped(t)
	requests := c.Site.Requests()
	for name, test := range map[string]struct {
		file    string
		change  change
		status  int
		message string
	}{
		"another spider":      {"shop.yaml", replacing("name: shop", "name: news"), 2, `belongs to the spider "shop", not "news"`},
		"a renamed callback":  {"shop.yaml", replacing("product}\n  product:", "detail}\n  detail:"), 2, `callback that the spider no longer has: "product"`},
		"other arguments":     {"job/job.db", executing(`UPDATE job SET args = '{"base": "x"}'`), 2, `other arguments: base was "x"`},
		"a newer format":      {"job/job.db", executing(`PRAGMA user_version = 99`), 2, "format 99, newer"},
		"another's database":  {"job/job.db", executing(`PRAGMA application_id = 1`), 2, "job is not a job"},
		"a cut feed":          {"out.json", keeping(0.5), 2, "feed out.json"},
		"an emptied feed":     {"out.json", keeping(0), 2, "feed out.json"},
		"a changed feed":      {"out.json", replacing("Tea", "Pea"), 2, "feed out.json"},
		"an emptied database": {"job/job.db", keeping(0), 3, "job job is damaged"},
		"a cut database":      {"job/job.db", keeping(0.5), 3, "job job is damaged"},
		"a damaged header":    {"job/job.db", overwriting(0, 100), 3, "job job is damaged"},
		"damaged pages":       {"job/job.db", overwriting(3*page, 8*page), 3, "job job is damaged"},
		"damaged counts":      {"job/job.db", executing(`UPDATE runs SET counts = '{'`), 3, "job job is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			defer write(t, c.Path(test.file), read(t, c.Path(test.file)))
			test.change(t, c.Path(test.file))
			database, feed := read(t, c.Path("job/job.db")), read(t, c.Path("out.json"))
			killtest.Start(t, c.Dir, nil, append(c.Args, stored...)...).Expect(test.status, test.message)
			if !bytes.Equal(read(t, c.Path("job/job.db")), database) || !bytes.Equal(read(t, c.Path("out.json")), feed) || c.Site.Requests() != requests {
				t.Error("something was changed or fetched")
			}
		})
	}
	c.Start(stored...).Expect(0, "finished")
	c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
}

func TestARunningJobCanBeReadButNotTaken(t *testing.T) {
	c, p, release := startHeld(t)
	c.Start("-s", "JOBDIR=job", "-O", "other.json").Expect(2, "job job is in use by another process")
	if _, err := os.Stat(c.Path("other.json")); err == nil {
		t.Error("the second process made its feed")
	}
	status := func(want string) {
		t.Helper()
		if got := killtest.Start(t, c.Dir, nil, "job", "status", "job").Expect(0).Stdout(); !strings.Contains(got, want) {
			t.Errorf("the status lacks %q:\n%s", want, got)
		}
	}
	status("run 1 of 1: running")
	killtest.Start(t, c.Dir, nil, "job", "export", "job").Expect(0, "run 1 is running")
	p.Signal(os.Kill)
	p.Wait()
	status("run 1 of 1: killed")

	release()
	p = c.Start(stored...)
	for range 10 {
		status("shop")
	}
	p.Expect(0)
	status("run 1 of 1: finished")
	c.Site.Check(t, killtest.Read(t, c.Path("out.json")))
}
