package jobtest

import (
	"encoding/json"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

func (p *process) status(run int) *job.Overview {
	p.Helper()
	overview, err := p.view().Status(run)
	p.must(err)
	return overview
}

func (p *process) why(run int, url string) []job.Story {
	p.Helper()
	stories, err := p.view().Why(run, url)
	p.must(err)
	return stories
}

var viewTests = tests{
	"a commit's own counts are exact, and cursors can be read": func(p *process) {
		const page, item = job.CountCheck + "page", job.CountSession + "items/a"
		logged := items("1", "2", "1")
		for i := range logged {
			logged[i].Counts = []string{item}
		}
		p.start("a", "b")
		p.page(job.Commit{Items: logged, Counts: []string{page}})
		p.page(job.Commit{Outcome: endingAt("a"), Counts: []string{page}})
		p.must(p.SetCursor("note", []byte("kept")))
		p.stats.Inc(page, 10)
		p.must(p.End(job.Ending{Status: job.Stopped}))
		p.begin()
		stats := p.status(0).Run.Stats
		equal(p, []any{p.Counts()[page], p.Counts()[item], stats[page], stats[item]}, []any{int64(1), int64(2), int64(1), int64(2)})
		for name, want := range map[string][]byte{"note": []byte("kept"), "absent": nil} {
			got, err := p.view().Cursor(name)
			p.must(err)
			equal(p, got, want)
		}
	},
	"status follows the run": func(p *process) {
		p.begin(func(o *job.Options) { o.ItemLimit = 2 })
		p.start("a", "b", "c")
		p.page(job.Commit{Items: items("1", "2", "3", "1")})
		p.page(job.Commit{Outcome: failed()})
		o := p.status(0)
		equal(p, []any{o.Job, o.Spider, o.Args["region"], o.Run.Stats[job.CountFailed]}, []any{p.Store.Run().Job, "shop", "eu", int64(1)})
		o.Run.Started, o.Run.Updated, o.Run.Stats = time.Time{}, time.Time{}, nil
		equal(p, o.Run, job.RunRecord{
			Number: 1, Status: job.Running, Pending: 1, Items: 2, Withheld: 1, Dropped: 1, Fates: map[skitter.Fate]int64{"done": 1, "http_error": 1},
		})
		equal(p, p.itemsOf(0), list("1 2"))

		p.must(p.Close())
		p.Store = nil
		equal(p, p.status(0).Run.Status, job.Killed)
		p.begin()
		p.drain()
		p.finish("")
		p.begin(again)
		p.crawl(7, 7)
		runs, err := p.view().Runs()
		p.must(err)
		equal(p, []job.Status{runs[0].Status, runs[1].Status}, []job.Status{job.Finished, job.Running})
		equal(p, [][]string{p.itemsOf(1), p.itemsOf(0)}, [][]string{list("1 2 3"), list("7")})
		_, err = p.view().Status(3)
		p.refused(err, "no run 3")
	},

	"failed lists failures and invalid items, a page at a time": func(p *process) {
		p.start("list")
		p.page(job.Commit{Links: append(links("down?api_key=k", "dropped", "invalid", "pending"), refusedLink("far", skitter.FateDepth))})
		p.page(job.Commit{Outcome: failed()})
		p.page(job.Commit{Drops: []job.Drop{{Reason: "sold out"}}})
		p.page(job.Commit{Drops: []job.Drop{{Reason: "no price", Invalid: true}}})
		view := p.view()
		var got []string
		for after := int64(0); ; {
			records, err := view.Failed(0, after, 1)
			p.must(err)
			if len(records) == 0 {
				break
			}
			r := records[0]
			after, got = r.ID, append(got, r.URL, r.From, string(r.Fate), r.Reason)
		}
		equal(p, got, []string{site + "down?api_key=xxxxx", site + "list", "http_error", "HTTP 503", site + "invalid", site + "list", "done", ""})
		equal(p, len(p.why(0, got[0])), 1)
	},

	"why tells rendered pages apart by their fragments": func(p *process) {
		routes := links("app#/1", "app#/2")
		for i, route := range routes {
			route.Request.Render = &skitter.Render{}
			routes[i].Fingerprint = route.Request.Fingerprint()
		}
		p.start("list")
		p.page(job.Commit{Links: routes})
		equal(p, []int{len(p.why(0, site+"app#/2")), len(p.why(0, site+"app#/3")), len(p.why(0, site+"app"))}, []int{1, 0, 2})
	},

	"why tells a request's story, by any of its URLs": func(p *process) {
		p.start("entrance")
		p.page(job.Commit{Outcome: endingAt("home"), Links: links("list"), Items: items("0")})
		p.page(job.Commit{Links: append(links("old?a=1&b=2"), refusedLink("far", skitter.FateDepth))})
		p.page(job.Commit{Step: &job.Step{Kind: job.Retried, URL: site + "old?a=1&b=2", Reason: "HTTP 503", Retries: 1, Slot: "shop.test"}})
		p.page(job.Commit{Step: redirect("old?a=1&b=2", "new")})
		equal(p, p.why(0, site+"new")[0].Fate, job.Pending)
		p.page(job.Commit{Outcome: endingAt("new"), Items: items("1", "0", "2")})
		for _, url := range []string{" HTTP://SHOP.test:80/old?b=2&a=1#top", site + "new"} {
			stories := p.why(0, url)
			if len(stories) != 1 || len(stories[0].Attempts) != 2 {
				p.Fatalf("%s: %+v", url, stories)
			}
			s := stories[0]
			equal(p, s.Path, []string{site + "home", site + "list"})
			equal(p, []job.StepKind{s.Attempts[0].Kind, s.Attempts[1].Kind}, []job.StepKind{job.Retried, job.Redirected})
			equal(p, []any{s.Fate, s.Status, s.FinalURL, s.Items, len(s.Drops), s.PathCut}, []any{skitter.FateDone, 200, site + "new", 2, 1, false})
			equal(p, s.Yield, []json.RawMessage{[]byte(`{"name":"1"}`), []byte(`{"name":"2"}`)})
		}
		equal(p, p.why(0, site+"far")[0].Reason, "not for us")
		equal(p, p.why(0, site+"list")[0].From, site+"home")
		equal(p, len(p.why(0, site+"old")), 0)
	},

	"a long path is cut": func(p *process) {
		p.start("start")
		for _, name := range numbered("", 1, job.MaxStoryParents+1) {
			p.page(job.Commit{Links: links(name)})
		}
		s := p.why(0, p.next().Request.URL)[0]
		equal(p, []any{s.Path[0], len(s.Path), s.PathCut}, []any{site + "1", job.MaxStoryParents, true})
	},

	"a snapshot has the items of its moment": func(p *process) {
		p.crawl(1, 2)
		overview := p.status(0)
		p.crawl(3, 3)
		log, err := job.Snapshot(p.view(), overview)
		p.must(err)
		var got []string
		for after := int64(0); ; {
			items, err := log.Items(after, 10)
			p.must(err)
			if len(items) == 0 {
				break
			}
			got, after = append(got, string(items[0].JSON)), items[0].ID
		}
		equal(p, got, []string{`{"name":"1"}`, `{"name":"2"}`})
	},
}
