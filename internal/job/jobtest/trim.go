package jobtest

import (
	"fmt"
	"math"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

func keep(r job.Retention, feeds ...string) option {
	return func(o *job.Options) { o.Keep, o.Feeds = r, feeds }
}

// crawl does the pages first to last, each with an item of its name and synced.
func (p *process) crawl(first, last int) {
	p.Helper()
	for _, name := range numbered("", first, last) {
		p.start(name)
		p.page(job.Commit{Items: items(name)})
		p.must(p.Sync())
	}
}

func (p *process) itemsOf(run int) []string {
	p.Helper()
	view := p.view()
	return p.read(func(after int64, limit int) ([]skitter.FeedItem, error) { return view.Items(run, after, limit) })
}

var trimTests = tests{
	"old runs go, but never the last good one": func(p *process) {
		kept := func() (runs []string) {
			for run := 1; run <= p.Store.Run().Number; run++ {
				if names := p.itemsOf(run); len(names) != len(p.why(run, site+fmt.Sprint(run))) {
					p.Errorf("run %d keeps only a part", run)
				} else {
					runs = append(runs, names...)
				}
			}
			return runs
		}
		for i, step := range []struct{ spiderError, kept string }{
			{"", "1"}, {"", "1 2"}, {"broken", "2 3"}, {"broken", "2 3 4"}, {"", "2 4 5"}, {"", "5 6"},
		} {
			p.begin(again, keep(job.Retention{Runs: 2}))
			p.crawl(i+1, i+1)
			p.finish(step.spiderError)
			equal(p, kept(), list(step.kept))
		}
		first := p.status(1).Run
		equal(p, []int64{first.Items, first.TrimmedItems}, []int64{1, 1})
	},

	"items go only once every feed has spent them": func(p *process) {
		four := job.Retention{Items: 4}
		p.begin(keep(four, "a.csv", "b.csv"))
		p.crawl(1, 12)
		equal(p, p.logged(), numbered("", 1, 12))
		p.spent.Store(5)
		p.crawl(13, 13)
		equal(p, p.logged(), numbered("", 6, 13))

		p.spent.Store(math.MaxInt64)
		p.begin(keep(four, "a.csv"))
		p.crawl(14, 14)
		equal(p, p.logged(), numbered("", 6, 14))
		equal(p, strings.Contains(fmt.Sprint(p.Store.Run().Warnings), "b.csv is left out"), true)

		p.begin(keep(four, "a.csv", "b.csv", "c.csv"))
		equal(p, strings.Contains(fmt.Sprint(p.Store.Run().Warnings), "c.csv lacks the run's first 5 items"), true)
		p.start("repeat")
		p.page(job.Commit{Items: items("1")})
		equal(p, p.logged(), numbered("", 11, 14))
		equal(p, p.Progress().Items, 14)
	},

	"a run with trimmed items does not displace the last good one": func(p *process) {
		p.spent.Store(math.MaxInt64)
		p.crawl(1, 3)
		for range 3 {
			p.finish("")
			p.begin(again, keep(job.Retention{Runs: 1, Items: 1}))
			p.crawl(1, 3)
		}
		equal(p, [][]string{p.itemsOf(1), p.itemsOf(3), p.itemsOf(4)}, [][]string{list("1 2 3"), nil, list("3")})
	},

	"trimmed requests stay seen, and pending ones stay": func(p *process) {
		four := keep(job.Retention{Requests: 4})
		p.begin(four)
		p.start("waiting", "moved")
		p.next()
		p.page(job.Commit{Outcome: endingAt("target")})
		p.crawl(1, 20)
		equal(p, []int{len(p.why(0, site+"1")), len(p.why(0, site+"17"))}, []int{0, 1})
		p.begin(four)
		p.start("1", "moved", "target", "20")
		equal(p, p.drain(), list("waiting"))
		equal(p, p.status(0).Run.TrimmedRequests, true)
		equal(p, p.logged(), numbered("", 1, 20))

		p.finish("")
		p.begin(again, four)
		p.begin(four)
		p.start("1")
		equal(p, p.drain(), list("1"))
	},
}
