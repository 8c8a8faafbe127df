package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/chromium"
	"github.com/skitter/skitter/internal/render"
	"github.com/skitter/skitter/plugin/browser/internal/devtools"
)

const startTimeout = time.Minute

// A pool lends places in a browser. It starts one when first asked, and another
// when that has died, frozen or done its share of pages.
type pool struct {
	config  config
	crawler skitter.Crawler
	places  chan struct{}

	turn    chan struct{} // a lock on the rest, which a context can give up on
	current *instance
	failure error // why no browser can be had
}

// An instance is one browser, which ends with its last page once it is not current.
type instance struct {
	conn         *devtools.Conn
	process      *chromium.Process // nil for BROWSER_URL
	served, open int
}

func newPool(config config, crawler skitter.Crawler) *pool {
	return &pool{config: config, crawler: crawler, places: make(chan struct{}, config.tabs), turn: make(chan struct{}, 1)}
}

func take(ctx context.Context, tokens chan<- struct{}) error {
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *pool) acquire(ctx context.Context) (_ *instance, err error) {
	if err := take(ctx, p.places); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			<-p.places
		}
	}()
	if err := take(ctx, p.turn); err != nil {
		return nil, err
	}
	defer func() { <-p.turn }()
	if b := p.current; b != nil && (b.isGone() || p.config.recycle > 0 && b.served >= p.config.recycle) {
		p.current = nil
		p.reap(b)
	}
	if p.current == nil && p.failure == nil {
		p.current, err = p.start(ctx)
		if errors.Is(err, devtools.ErrGone) { // once may be bad luck
			p.current, err = p.start(ctx)
		}
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			p.failure = fmt.Errorf("%w: %w", render.ErrUnavailable, err)
		}
	}
	if p.failure != nil {
		return nil, p.failure
	}
	p.current.served++
	p.current.open++
	return p.current, nil
}

func (p *pool) release(b *instance, healthy bool) {
	p.turn <- struct{}{}
	defer func() { <-p.turn; <-p.places }()
	if !healthy && p.current == b {
		p.current = nil
	}
	b.open--
	p.reap(b)
}

func (p *pool) reap(b *instance) {
	if b == p.current || b.open > 0 {
		return
	}
	if err := b.stop(); err != nil {
		p.crawler.Logger().Warn("closing the browser: " + err.Error())
	}
}

// close leaves a browser that still has pages to the last of them.
func (p *pool) close() error {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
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
		if b.process != nil && b.process.LastWords() != "" {
			err = fmt.Errorf("%w, saying: %s", err, b.process.LastWords())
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
