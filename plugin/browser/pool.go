package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/chromium"
	"github.com/skitter/skitter/internal/web/devtools"
)

const (
	startTimeout = time.Minute
	// frozenAfter is how long a browser may take over a trivial call before it counts as
	// frozen.
	frozenAfter = 10 * time.Second
)

// A pool lends tabs. It starts a browser when first asked, and another when that one has
// died, frozen or rendered BROWSER_RECYCLE_PAGES pages.
type pool struct {
	config  config
	crawler skitter.Crawler
	slots   chan struct{}

	lock    chan struct{} // guards the fields below; a channel, so that waiting for it can be cancelled
	current *instance
	failure error // why no browser can be had
}

// An instance is one browser. Once it has been replaced, it is stopped when its last page
// ends.
type instance struct {
	conn         *devtools.Conn
	process      *chromium.Process // nil for BROWSER_URL
	idle         []*tab
	served, open int
}

// A lease is a tab lent to one page. The tab may not have been opened yet.
type lease struct {
	browser *instance
	tab     *tab
}

func newPool(config config, crawler skitter.Crawler) *pool {
	return &pool{config: config, crawler: crawler, slots: make(chan struct{}, config.tabs), lock: make(chan struct{}, 1)}
}

func take(ctx context.Context, tokens chan<- struct{}) error {
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *pool) acquire(ctx context.Context) (_ lease, err error) {
	if err := take(ctx, p.slots); err != nil {
		return lease{}, err
	}
	defer func() {
		if err != nil {
			<-p.slots
		}
	}()
	if err := take(ctx, p.lock); err != nil {
		return lease{}, err
	}
	defer func() { <-p.lock }()
	if b := p.current; b != nil && (b.isGone() || p.config.recycle > 0 && b.served >= p.config.recycle) {
		p.current = nil
		p.stopIfUnused(b)
	}
	if p.current == nil && p.failure == nil {
		p.current, err = p.start(ctx)
		if errors.Is(err, devtools.ErrGone) { // a browser sometimes dies while starting, so try once more
			p.current, err = p.start(ctx)
		}
		if err != nil && ctx.Err() != nil {
			return lease{}, ctx.Err()
		} else if err != nil {
			p.failure = fmt.Errorf("%w: %w", render.ErrUnavailable, err)
		}
	}
	if p.failure != nil {
		return lease{}, p.failure
	}
	b := p.current
	b.served++
	b.open++
	t := &tab{conn: b.conn}
	if last := len(b.idle) - 1; last >= 0 {
		t, b.idle = b.idle[last], b.idle[:last]
	}
	t.pages++
	return lease{b, t}, nil
}

// release returns a tab. It is reused if clearing the storage of origin is enough to clean
// it. An empty origin means that it is not.
func (p *pool) release(lease lease, origin string) {
	b, t := lease.browser, lease.tab
	succeeds := func(do func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(context.Background(), frozenAfter)
		defer cancel()
		return do(ctx) == nil
	}
	kept := origin != "" && t.pages < maxTabPages && succeeds(func(ctx context.Context) error { return t.wipe(ctx, origin) })
	healthy := kept || succeeds(t.close)

	p.lock <- struct{}{}
	defer func() { <-p.lock; <-p.slots }()
	if kept {
		b.idle = append(b.idle, t)
	}
	if !healthy && p.current == b {
		p.current = nil
	}
	b.open--
	p.stopIfUnused(b)
}

func (p *pool) stopIfUnused(b *instance) {
	if b == p.current || b.open > 0 {
		return
	}
	if err := b.stop(); err != nil {
		p.crawler.Logger().Warn("closing the browser: " + err.Error())
	}
}

// close stops the browser, or leaves that to its last page if some are still open.
func (p *pool) close() error {
	p.lock <- struct{}{}
	defer func() { <-p.lock }()
	b := p.current
	p.current, p.failure = nil, errors.New("the crawl has ended")
	if b == nil || b.open > 0 {
		return nil
	}
	return b.stop()
}

func (p *pool) start(ctx context.Context) (*instance, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("no answer in %v", startTimeout))
	defer cancel()
	b, name, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	var version struct{ Product string }
	if err := b.conn.Browser().Call(ctx, "Browser.getVersion", nil, &version); err != nil {
		_ = b.stop()
		if b.process != nil && b.process.StderrTail() != "" {
			err = fmt.Errorf("%w, saying: %s", err, b.process.StderrTail())
		}
		return nil, fmt.Errorf("%s did not start: %w", name, err)
	}
	if p.crawler.Stats().Inc("render/browser_count", 1) == 1 {
		p.crawler.Logger().Info("rendering pages in a browser", "version", version.Product)
	}
	return b, nil
}

func (p *pool) connect(ctx context.Context) (_ *instance, name string, err error) {
	if address := p.config.url; address != nil {
		conn, err := devtools.Dial(ctx, address)
		if err != nil {
			return nil, "", fmt.Errorf("BROWSER_URL: no browser at %s: %w", address.Host, err)
		}
		return &instance{conn: conn}, "the browser at " + address.Host, nil
	}
	path := p.config.path
	if path == "" {
		if path, err = chromium.Find(); err != nil {
			return nil, "", err
		}
	}
	process, err := chromium.Start(path, p.config.args)
	if err != nil {
		return nil, "", fmt.Errorf("starting the browser: %w; set BROWSER_PATH to a Chromium, Chrome or Edge", err)
	}
	return &instance{conn: devtools.OverPipe(process.In, process.Out), process: process}, path, nil
}

func (b *instance) isGone() bool {
	select {
	case <-b.conn.Gone():
		return true
	default:
		return false
	}
}

func (b *instance) stop() error {
	b.conn.Close()
	if b.process == nil {
		return nil
	}
	return b.process.Stop()
}
