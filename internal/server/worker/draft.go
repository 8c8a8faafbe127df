package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/app/probe"
	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/server/ui/preview"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/rules"
)

const (
	draftTimeout = time.Minute
	maxShown     = 200     // items, links and errors, each
	maxShownSize = 4 << 20 // of the items
	maxCarried   = 3       // items that are followed to their further pages
)

// A Draft orders one page parsed by a rule file that has not been saved.
type Draft struct {
	File, Text  string
	Args        map[string]string
	URL         string // by default the first start URL
	Kind        string // of page; by default that of the start URLs
	DenyPrivate bool
	HaveAssets  string // the URL of a page whose styles and images the server has
}

// A Trial is what came of a [Draft].
type Trial struct {
	Mistake      string      // why the draft could not run
	Failure      string      // why there is no page
	Parsed       *probe.Page // with the first of its items and links
	Items, Links int
	Unfollowed   int // items that were not followed to a further page, and so are not among them
	Preview      *preview.Page
}

// Try has a worker of its own try the draft, so that no page or rule can harm the server.
func (l Launch) Try(ctx context.Context, draft Draft) (*Trial, error) {
	var trial *Trial
	l.Draft = &draft
	log := &head{}
	p, err := l.start(log, func(e envelope) { trial = cmp.Or(e.Trial, trial) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	// The worker is asked to stop first, as it has a temporary job to remove.
	defer context.AfterFunc(ctx, func() {
		p.Stop()
		time.AfterFunc(5*time.Second, p.Kill)
	})()
	status, message := p.Wait()
	switch {
	case ctx.Err() != nil:
		return &Trial{Failure: "the page did not come within a minute"}, nil
	case trial == nil:
		return nil, errors.New(cmp.Or(message, fmt.Sprintf("the draft's process ended with status %d: %s", status, log.text)))
	}
	return trial, nil
}

func (w *worker) try(ctx context.Context) *Trial {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	d := w.Draft
	file, err := rules.Parse(d.File, []byte(d.Text))
	if err != nil {
		return &Trial{Mistake: err.Error()}
	}
	w.Trusted, w.spiders = false, project.Spiders{{Name: file.Name(), New: file.Spider}}
	spider, opts, err := w.prepare(file.Name(), d.Args)
	if err != nil {
		return &Trial{Mistake: err.Error()}
	}
	opts = append(opts, crawl.SkipPipelines(), crawl.Set("LOG_ENABLED", false), crawl.Set("RETRY_ENABLED", false))
	if d.DenyPrivate {
		opts = append(opts, crawl.Set("DOWNLOAD_DENY_PRIVATE", true))
	}
	carried := &carrying{followed: map[int]int{}}
	parser := &probe.Parser{Request: &skitter.Request{URL: d.URL, CallbackName: d.Kind}, Depth: 1, Beyond: carried.follows}
	var lost loss
	c, err := crawl.New(spider, slices.Concat(opts, parser.Options(), lost.options())...)
	if err != nil {
		return &Trial{Mistake: err.Error()}
	}
	_, err = c.Run(ctx)
	pages, refused := parser.Pages()
	if len(pages) == 0 {
		return &Trial{Failure: cmp.Or(refused, lost.err, err, errors.New("no page came")).Error()}
	}
	for _, further := range pages[1:] {
		pages[0].Items, pages[0].Errors = append(pages[0].Items, further.Items...), append(pages[0].Errors, further.Errors...)
	}
	trial := shorten(pages[0])
	trial.Unfollowed = carried.unfollowed
	if trial.Preview = preview.Of(pages[0].Response); trial.Preview != nil && trial.Preview.URL != d.HaveAssets {
		trial.Preview.FetchAssets(ctx, crawl.Settings(w.base))
	}
	return trial
}

func shorten(page *probe.Page) *Trial {
	trial := &Trial{Parsed: page, Items: len(page.Items), Links: len(page.Requests)}
	shown := 0
	for size := 0; shown < min(trial.Items, maxShown) && size < maxShownSize; shown++ {
		size += len(page.Items[shown])
	}
	page.Items, page.Requests, page.Errors = page.Items[:shown], page.Requests[:min(trial.Links, maxShown)], page.Errors[:min(len(page.Errors), maxShown)]
	return trial
}

// carrying follows the first few items that a rule's then takes to another page, or a
// page with one would show no items. Only those requests have an errback.
type carrying struct {
	followed   map[int]int // by depth
	unfollowed int
}

func (c *carrying) follows(r *skitter.Request) bool {
	if r.ErrbackName == "" {
		return false
	}
	if c.followed[r.Depth] == maxCarried {
		c.unfollowed++
		return false
	}
	c.followed[r.Depth]++
	return true
}

// A loss is the first request of a crawl that came to nothing.
type loss struct {
	once sync.Once
	err  error
}

func (l *loss) options() []crawl.Option {
	note := func(r *skitter.Request, fate skitter.Fate, reason string) {
		if fate != skitter.FateDone {
			l.once.Do(func() { l.err = fmt.Errorf("%s: %s", weburl.Redacted(r.URL), cmp.Or(reason, string(fate))) })
		}
	}
	return []crawl.Option{
		crawl.On(func(s skitter.RequestFinished) { note(s.Request, s.Fate, s.Reason) }),
		crawl.On(func(s skitter.RequestDropped) { note(s.Request, s.Fate, "") }),
	}
}
