package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/devtools"
	"github.com/skitter/skitter/internal/web/weburl"
)

// localOrigin is the origin at which a local file is shown. From a file: origin, a page
// could read other files.
const localOrigin = "https://local.invalid"

// A page is the rendering of one request.
type page struct {
	*renderer
	source  render.Page
	request *skitter.Request // as the middlewares left it
	options *skitter.Render
	address string         // where the browser is sent
	capture *regexp.Regexp // nil to keep nothing
	maxSize int

	tab       *tab
	watch     watch
	cookies   *cookieBridge
	worlds    map[frame]int // the isolated script contexts in which our scripts run
	lastFrame frame         // the inner frame in which a selector last matched, if one has
	values    map[string]json.RawMessage
	loading   chan struct{}

	mu sync.Mutex
	traffic
	sockets       sockets
	frameSessions []devtools.Session // those that have inner frames
}

func newPage(r *renderer, source render.Page) *page {
	request := source.Document.Request
	p := &page{
		renderer: r, source: source, request: request, options: request.Render, address: weburl.WithoutCredentials(request.URL),
		maxSize: maxBody, worlds: map[frame]int{}, loading: make(chan struct{}, maxLoading),
	}
	if !isWeb(p.address) {
		p.address = localOrigin + "/#" + weburl.Fragment(request.URL)
	}
	if request.MaxSize > 0 {
		p.maxSize = int(min(request.MaxSize, maxBody))
	}
	if p.options.Capture != "" {
		p.capture = regexp.MustCompile(p.options.Capture) // checked already
	}
	var jar skitter.CookieJar
	if r.useJar && !request.DontMergeCookies {
		jar = r.crawler.Cookies(cmp.Or(request.Jar, request.Session))
	}
	p.cookies = newCookieBridge(jar)
	p.cookies.store(source.Document)
	return p
}

func (p *page) render(ctx context.Context) (resp *skitter.Response, err error) {
	if limit := p.request.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, &permanentError{fmt.Sprintf("the page was not done within DOWNLOAD_TIMEOUT (%v)", limit)})
		defer cancel()
	}
	p.watch.ctx, p.watch.fail = context.WithCancelCause(ctx)
	resp, err = p.run(p.watch.ctx)
	if cause := context.Cause(p.watch.ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	p.watch.end()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), frozenAfter)
	defer cancel()
	if lost := p.cookies.save(ctx, p.tab); lost != nil && err == nil {
		return nil, fmt.Errorf("reading the page's cookies: %w", lost)
	}
	return resp, err
}

// onlyOrigin returns the origin at which the page may have stored something, or "" if
// there may be several. A click or a key may have opened other windows, and a tab that
// had sockets is left with the Runtime domain on.
func (p *page) onlyOrigin() string {
	if p.leftOrigin || p.sockets.bound != nil || len(p.options.Actions) > 0 {
		return ""
	}
	return weburl.Origin(p.address)
}

func (p *page) run(ctx context.Context) (resp *skitter.Response, err error) {
	if err := p.prepare(ctx); err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	what := "loading the page"
	if p.options.WaitFor != "" {
		what = fmt.Sprintf("waiting for %q", p.options.WaitFor)
	}
	if err := p.step(ctx, what, p.load); err != nil {
		return nil, err
	}
	for i := range p.options.Actions {
		if err := p.act(ctx, p.options.Actions[i], p.options.Actions[i+1:]); err != nil {
			return nil, fmt.Errorf("action %d: %w", i+1, err)
		}
	}
	err = p.step(ctx, "reading the page", func(ctx context.Context) (err error) {
		resp, err = p.snapshot(ctx)
		return err
	})
	return resp, err
}

func (p *page) stepTime() time.Duration { return cmp.Or(p.options.Timeout, p.timeout) }

// step runs do within the time limit of one step.
func (p *page) step(ctx context.Context, what string, do func(context.Context) error) error {
	p.mu.Lock()
	p.hops = 0
	p.mu.Unlock()
	late := fmt.Errorf("timed out after %v", p.stepTime())
	ctx, cancel := context.WithTimeoutCause(ctx, p.stepTime(), late)
	defer cancel()
	if err := do(ctx); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func (p *page) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("timed out after %v", p.timeout))
	defer cancel()
	if p.tab.context == "" {
		if err := p.tab.open(ctx, p.width, p.height); err != nil {
			return err
		}
	}
	p.watch.listen(p.tab.Session, p.onEvent)
	err := callAll(ctx, p.tab.Session,
		call{"Inspector.enable", nil}, // reports a crash that happened while the tab was idle
		call{"Emulation.setUserAgentOverride", params{"userAgent": p.request.Header.Get("User-Agent")}},
	)
	if err != nil {
		return err
	}
	return p.cookies.load(ctx, p.tab, p.address, p.request.Header["Cookie"])
}

func (p *page) load(ctx context.Context) error {
	var result struct{ ErrorText string }
	if err := p.tab.Call(ctx, "Page.navigate", params{"url": p.address}, &result); err != nil {
		return err
	}
	if result.ErrorText != "" {
		return errors.New(result.ErrorText)
	}
	if p.options.WaitFor != "" {
		return p.waitFor(ctx, p.options.WaitFor)
	}
	return p.defaultWait(ctx)
}

// explain adds the likeliest cause of a failure: a script or data that the page could not
// load.
func (p *page) explain(err error) error {
	lacked := cmp.Or(p.failed, p.refused)
	if lacked == "" {
		return err
	}
	return fmt.Errorf("%w; the page went without %s", err, lacked)
}

func isWeb(url string) bool {
	scheme := weburl.Scheme(url)
	return scheme == "http" || scheme == "https"
}
