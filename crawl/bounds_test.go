package crawl_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func numberedPaths(n int) (paths []string) {
	for i := range n {
		paths = append(paths, fmt.Sprint("/", i))
	}
	return paths
}

func TestAJobThatACallbackClosedResumes(t *testing.T) {
	s := &script{paths: numberedPaths(4), parse: func(p *skitter.Page) error {
		if p.Text() == "/1" {
			p.Close("enough")
		}
		return emitPath(p)
	}}
	opts := []crawl.Option{crawl.Set("JOBDIR", t.TempDir()), crawl.Set("CONCURRENT_REQUESTS", 1)}
	items, result, err := s.run(t, opts...)
	must(t, err)
	if result.Reason != "enough" || result.Finished {
		t.Errorf("it ended as %+v", result)
	}
	same(t, "at first", items, []string{`{"p":"/0"}`, `{"p":"/1"}`})
	items, _, err = s.run(t, opts...)
	must(t, err)
	same(t, "on resume", items, []string{`{"p":"/2"}`, `{"p":"/3"}`})
}

func TestStartRequestsArePulledLazily(t *testing.T) {
	s := &script{paths: numberedPaths(200_000), parse: func(*skitter.Page) error {
		time.Sleep(100 * time.Millisecond)
		return nil
	}}
	_, result, err := s.run(t, crawl.Set("CLOSESPIDER_PAGECOUNT", 3), crawl.Set("CONCURRENT_REQUESTS", 1))
	must(t, err)
	if result.Pending == 0 || result.Pending > 3000 {
		t.Errorf("%d were read ahead", result.Pending)
	}
}

func TestBodiesInHandKeepToTheirBudget(t *testing.T) {
	const size, fit = 200_000, 3
	var mu sync.Mutex
	inHand, most := 0, 0
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		inHand += n
		most = max(most, inHand)
	}
	s := &script{paths: numberedPaths(30), parse: func(*skitter.Page) error {
		count(1)
		time.Sleep(20 * time.Millisecond)
		count(-1)
		return nil
	}}
	s.base = serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) }))
	_, result, err := s.run(t, crawl.Set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", fit*size))
	must(t, err)
	wantFates(t, result, fates{skitter.FateDone: 30})
	if most > fit+1 { // one may overdraw
		t.Errorf("%d bodies were in hand at once", most)
	}
}
