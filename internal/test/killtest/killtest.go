// Package killtest kills the real command at seeded random moments until its crawl
// ends, so that a test can hold the output against a known truth:
//
//	killtest.Repeat(t, 10, func(c *killtest.Crawl) {
//		c.KillUntilDone("-s", "JOBDIR=job", "-O", "out.csv")
//		c.Site.Check(t, killtest.Read(t, c.Path("out.csv")))
//	})
//
// TEST_KILLS replaces every test's number of kills, and TEST_SEED its first seed.
// A seed fixes the draws, but not the machine's timing.
package killtest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// A Crawl is one command, run again and again in one folder. Its fields may be
// changed before the first run.
type Crawl struct {
	Site *Site
	Dir  string   // the working folder, in which shop.yaml holds [Rules]
	Args []string // runspider, the spider and its argument
	Env  []string
	// AfterKill, if set, is called after each kill.
	AfterKill func()

	// Kills counts the processes that were killed, and Stdout has what each process
	// wrote there. A killed one's may end in mid-line.
	Kills  int
	Stdout []string

	t       testing.TB
	random  *rand.Rand
	startup time.Duration // from a process's start to its first request, when last seen
}

// New returns a crawl of site in a new folder.
func New(t testing.TB, site *Site, seed uint64) *Crawl {
	t.Helper()
	c := &Crawl{
		Site: site, Dir: t.TempDir(), t: t, random: rand.New(rand.NewPCG(seed, 0)), startup: 30 * time.Millisecond,
		Args: []string{"runspider", "shop.yaml", "-a", "base=" + site.URL, "-s", "RETRY_BACKOFF_BASE=20ms"},
	}
	if err := os.WriteFile(c.Path("shop.yaml"), []byte(Rules), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

// Repeat calls test with new crawls of new sites until there have been so many
// kills. One crawl takes about ten, and three seconds.
func Repeat(t *testing.T, kills int, test func(*Crawl)) {
	t.Helper()
	kills, seed := Kills(t, kills), fromEnv(t, "TEST_SEED", 1)
	total, crawls := 0, 0
	for ; total < kills; crawls++ {
		c := New(t, NewSite(t, 200, 25*time.Millisecond), uint64(seed+crawls))
		test(c)
		if t.Failed() || c.Stdout == nil {
			t.Fatalf("failed with TEST_SEED=%d, after %d kills", seed+crawls, c.Kills)
		}
		total += c.Kills
	}
	t.Logf("%d kills in %d crawls", total, crawls)
}

// Kills returns how many kills a test is to make: TEST_KILLS, or else usual.
func Kills(t testing.TB, usual int) int { return fromEnv(t, "TEST_KILLS", usual) }

func fromEnv(t testing.TB, name string, fallback int) int {
	text, ok := os.LookupEnv(name)
	if !ok {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// Path returns the path of a file in the crawl's folder.
func (c *Crawl) Path(name string) string { return filepath.Join(c.Dir, name) }

// Start runs the command once, with args after its own.
func (c *Crawl) Start(args ...string) *Process {
	c.t.Helper()
	return Start(c.t, c.Dir, c.Env, slices.Concat(c.Args, args)...)
}

// maxKills of one crawl mean that it gets nowhere.
const maxKills = 300

// KillUntilDone runs and kills the command until one process exits by itself,
// which must be with status 0.
func (c *Crawl) KillUntilDone(args ...string) {
	c.t.Helper()
	for range maxKills {
		p := c.Start(args...)
		c.awaitMoment(p)
		p.Signal(os.Kill)
		status := p.Wait()
		if c.Stdout = append(c.Stdout, p.Stdout()); status != -1 {
			p.Expect(0)
			return
		}
		c.Kills++
		if c.AfterKill != nil {
			c.AfterKill()
		}
	}
	c.t.Fatalf("the crawl had not ended after %d kills", maxKills)
}

// awaitMoment aims at the three parts of a process's life: while it opens the job
// and mends its feeds, while it crawls, and while it finishes. It goes by the site's
// requests rather than the clock, to work alike on a quick and a loaded machine.
func (c *Crawl) awaitMoment(p *Process) {
	s, began := c.Site, time.Now()
	early, requests, share := c.random.IntN(3) == 0, 1+c.random.IntN(s.products/2+1), c.random.Float64()
	sleep := func(most time.Duration) {
		select {
		case <-time.After(time.Duration(share * float64(most))):
		case <-p.ended:
		}
	}
	if early {
		sleep(c.startup * 3 / 2)
		return
	}
	before := s.Requests()
	if !s.await(p.ended, func() bool { return s.requests > before }) {
		return
	}
	c.startup = time.Since(began)
	finishing := false
	s.await(p.ended, func() bool {
		finishing = len(s.unserved) == 0
		return finishing || s.requests >= before+requests
	})
	if finishing {
		sleep(c.startup + 8*s.latency)
	} else {
		sleep(s.latency)
	}
}
