package rules

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/skitter/skitter"
)

// loginPause is how long a request stands aside while its row logs in.
const loginPause = 250 * time.Millisecond

// components returns the table's gate, and one of each that any row's rules need.
func (t *Table) components() []skitter.Component {
	all := []skitter.Component{skitter.NewDownloaderMiddleware("rows", 0, func(c skitter.Crawler) (gate, error) {
		skitter.Connect(c.Signals(), t.noteFailure)
		return gate{t}, nil
	})}
	for _, r := range t.rows {
		if r.program == nil {
			continue
		}
		for _, recipe := range r.program.config.Components {
			if !slices.ContainsFunc(all, func(c skitter.Component) bool { return c.Name == recipe.Name }) {
				all = append(all, t.forEachRow(recipe))
			}
		}
	}
	return all
}

// forEachRow turns a middleware into one that passes each request to its row's own.
// Other components know nothing of rows, which share them.
func (t *Table) forEachRow(recipe skitter.Component) skitter.Component {
	build := func(c skitter.Crawler) (perRow, error) {
		for _, r := range t.sessions {
			own := r.program.config.Components
			i := slices.IndexFunc(own, func(c skitter.Component) bool { return c.Name == recipe.Name })
			if i < 0 {
				continue
			}
			if built, err := own[i].Build(rowCrawler{c, r}); err == nil {
				r.built[recipe.Name] = built
			} else if !errors.Is(err, skitter.ErrNotConfigured) {
				return perRow{}, err
			}
		}
		return perRow{t, recipe.Name}, nil
	}
	switch recipe.Kind {
	case skitter.DownloaderMiddlewares:
		return skitter.NewDownloaderMiddleware(recipe.Name, recipe.Order, build, recipe.Settings...)
	case skitter.SpiderMiddlewares:
		return skitter.NewSpiderMiddleware(recipe.Name, recipe.Order, build, recipe.Settings...)
	default:
		return recipe
	}
}

type perRow struct {
	table *Table
	name  string
}

func (m perRow) of(request *skitter.Request) any {
	if r := m.table.sessions[request.Session]; r != nil {
		return r.built[m.name]
	}
	return nil
}

func (m perRow) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if own, ok := m.of(r).(skitter.DownloaderMiddleware); ok {
		return own.Download(ctx, r, next)
	}
	return next(ctx, r)
}

func (m perRow) Call(p *skitter.Page, next skitter.Callback) error {
	if own, ok := m.of(p.Request).(skitter.SpiderMiddleware); ok {
		return own.Call(p, next)
	}
	return next(p)
}

// WhileLoggedIn is that of the session of p's row, if it has a login.
func (m perRow) WhileLoggedIn(p *skitter.Page, fetch func() (*skitter.Response, error)) (*skitter.Response, error) {
	if own, ok := m.of(p.Request).(*session); ok {
		return own.WhileLoggedIn(p, fetch)
	}
	return fetch()
}

// Account returns the source of p's row, if it has a login.
func (m perRow) Account(p *skitter.Page) string {
	if m.of(p.Request) == nil {
		return ""
	}
	return m.table.sessions[p.Request.Session].source
}

// A gate lets a queued request through only if its row is fit to read the page. It
// never waits, for that would take a worker from the other rows.
type gate struct{ table *Table }

func (g gate) Download(ctx context.Context, request *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	switch r := g.table.sessions[request.Session]; {
	case isFetch(request):
	case r == nil:
		return nil, g.table.orphaned(request)
	case r.awaitsLogin.Load() || r.isRenewingLogin():
		return nil, &skitter.Postpone{After: loginPause}
	case r.failure() != nil:
		return nil, &skitter.Refusal{Fate: skitter.FateFailed, Reason: r.failure().Error()}
	}
	return next(ctx, request)
}

func (r *row) isRenewingLogin() bool {
	s, ok := r.built[loginComponent].(*session)
	if ok && s.gate.TryRLock() {
		s.gate.RUnlock()
		return false
	}
	return ok
}

// A rowCrawler is the crawl as one row's login and middlewares see it: the default
// session is the row's, and so is a failure.
type rowCrawler struct {
	skitter.Crawler
	row *row
}

func (c rowCrawler) Fetch(ctx context.Context, r *skitter.Request) (*skitter.Response, error) {
	r = r.Clone()
	r.Session = c.row.session
	return c.Crawler.Fetch(ctx, r)
}

func (c rowCrawler) Cookies(string) skitter.CookieJar { return c.Crawler.Cookies(c.row.session) }

func (c rowCrawler) Component(name string) any {
	if own, ok := c.row.built[name]; ok {
		return own
	}
	return c.Crawler.Component(name)
}

func (c rowCrawler) Logger() *slog.Logger { return c.Crawler.Logger().With(sourceField, c.row.source) }

func (c rowCrawler) Fail(err error) { c.row.fail(err) }
