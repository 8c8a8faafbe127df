package skitter

import (
	"context"
	"errors"

	"github.com/skitter/skitter/settings"
)

// ErrNotConfigured is how a component's constructor declines: the crawl runs
// without it.
var ErrNotConfigured = errors.New("not configured")

// Downloader is the rest of the way to the network.
type Downloader func(ctx context.Context, r *Request) (*Response, error)

// A DownloaderMiddleware stands around each attempt at a download. Lower orders
// are further out: they see the request first and the response last.
type DownloaderMiddleware interface {
	// Download may change r, which is this attempt's own copy, answer without
	// calling next, and change what next returns. The errors [*Retry],
	// [*Redirect], [*Postpone] and [*Refusal] steer the request, and should be
	// passed on when next returns them. It is called concurrently.
	Download(ctx context.Context, r *Request, next Downloader) (*Response, error)
}

// A SpiderMiddleware stands around each callback and errback. Lower orders are
// further out.
type SpiderMiddleware interface {
	// Call may refuse the page by not calling next, edit [Page.Output] after it,
	// and return nil in place of its error, which keeps that output. It is called
	// concurrently.
	Call(p *Page, next Callback) error
}

// A Pipeline sees each item before its page commits, lower orders first. A page
// that is cut off is done again, so side effects happen at least once; feeds are
// for what must happen exactly once.
type Pipeline interface {
	// Process returns the item to pass on, or [*DropItem] to discard it.
	// [*Postpone] puts its whole page back, and any other error makes the item invalid.
	// It is called concurrently.
	Process(p *Page, item any) (any, error)
}

// A RequestFilter is a spider or component that can refuse requests.
type RequestFilter interface {
	// FilterRequest is called before r is queued, fetched or redirected. Its
	// error is the request's fate: that of a [*Refusal], else [FateIgnored]. It
	// must be quick, and not change r.
	FilterRequest(r *Request) error
}

// An Opener is a component with work to do before the first request.
type Opener interface {
	// Open's error ends the crawl before it begins. The context lasts as long as
	// the crawl.
	Open(ctx context.Context) error
}

// A Closer is a component with work to do after the last page.
type Closer interface {
	// Close is called in the reverse order of opening, however the crawl ends.
	// Its error is a system error.
	Close(ctx context.Context) error
}

// ComponentKind is the name of the setting that orders one kind of component. It
// maps names to orders, and null turns a component off.
type ComponentKind string

// The four kinds of component.
const (
	DownloaderMiddlewares ComponentKind = "DOWNLOADER_MIDDLEWARES"
	SpiderMiddlewares     ComponentKind = "SPIDER_MIDDLEWARES"
	ItemPipelines         ComponentKind = "ITEM_PIPELINES"
	Extensions            ComponentKind = "EXTENSIONS"
)

// A Component is the recipe for one part of a crawl, built anew for each. What
// it builds may also be an [Opener], a [Closer] or a [RequestFilter].
type Component struct {
	Kind     ComponentKind
	Name     string
	Order    int
	Settings []settings.Definition // those that it reads

	build func(Crawler) (any, error)
}

// NewDownloaderMiddleware returns the recipe for a [DownloaderMiddleware].
func NewDownloaderMiddleware[T DownloaderMiddleware](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(DownloaderMiddlewares, name, order, build, declare)
}

// NewSpiderMiddleware returns the recipe for a [SpiderMiddleware].
func NewSpiderMiddleware[T SpiderMiddleware](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(SpiderMiddlewares, name, order, build, declare)
}

// NewPipeline returns the recipe for a [Pipeline].
func NewPipeline[T Pipeline](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(ItemPipelines, name, order, build, declare)
}

// NewExtension returns the recipe for an extension: any value, whose constructor
// usually connects to signals.
func NewExtension[T any](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(Extensions, name, order, build, declare)
}

func newComponent[T any](kind ComponentKind, name string, order int, build func(Crawler) (T, error), declare []settings.Definition) Component {
	return Component{Kind: kind, Name: name, Order: order, Settings: declare,
		build: func(c Crawler) (any, error) { return build(c) }}
}

// Build calls the component's constructor.
func (c Component) Build(crawler Crawler) (built any, err error) {
	if c.build == nil {
		return nil, errors.New("it has no constructor; make it with skitter.NewPipeline or the like")
	}
	err = Protect(func() (err error) {
		built, err = c.build(crawler)
		return err
	})
	return built, err
}
