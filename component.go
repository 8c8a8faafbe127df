package skitter

import (
	"context"
	"errors"

	"github.com/skitter/skitter/settings"
)

// ErrNotConfigured is returned by a component's constructor to turn the component off. The
// crawl then runs without it.
var ErrNotConfigured = errors.New("not configured")

// A Downloader runs the remaining middlewares, and then downloads r.
type Downloader func(ctx context.Context, r *Request) (*Response, error)

// A DownloaderMiddleware wraps each attempt at a download. One with a lower order is
// further out: it sees the request earlier and the response later.
type DownloaderMiddleware interface {
	// Download may change r, which is this attempt's own copy. It may answer without
	// calling next, or change what next returns. It is called concurrently.
	//
	// It decides what becomes of the request by returning a [*Retry], [*Redirect],
	// [*Postpone] or [*Refusal]. When next returns one of those, Download should usually
	// return it unchanged.
	Download(ctx context.Context, r *Request, next Downloader) (*Response, error)
}

// A SpiderMiddleware wraps each callback and errback. One with a lower order is further
// out.
type SpiderMiddleware interface {
	// Call may skip the callback by not calling next, and may edit [Page.Output] after
	// next returns. If next fails and Call returns nil, the output is kept. It is called
	// concurrently.
	Call(p *Page, next Callback) error
}

// A Pipeline processes each item before its page commits. Lower orders run first.
//
// A page that is interrupted is processed again, so a pipeline's side effects may be
// repeated. Use a feed for what must happen exactly once.
type Pipeline interface {
	// Process returns the item to pass on, or a [*DropItem] to discard it. A [*Postpone]
	// puts the item's whole page back in the queue. Any other error makes the item
	// invalid. Process is called concurrently.
	Process(p *Page, item any) (any, error)
}

// A RequestFilter is a spider or component that can refuse requests.
type RequestFilter interface {
	// FilterRequest is called before r is queued, fetched or redirected. An error refuses
	// r. A [*Refusal] gives r its fate, and any other error gives [FateIgnored].
	// FilterRequest must be quick, and must not change r.
	FilterRequest(r *Request) error
}

// Login is what the component named "login" implements, so that the files of an item are
// downloaded while the crawl is logged in. A rule spider's login does.
type Login interface {
	// Account names the account that p was read under, or is empty if the crawl has only one.
	// One URL may give each account its own file.
	Account(p *Page) string
	// WhileLoggedIn calls fetch. If the answer shows that the login has expired, it logs in
	// again and repeats the call.
	WhileLoggedIn(p *Page, fetch func() (*Response, error)) (*Response, error)
}

// Referrer is what the component named "referer" implements, so that the files of an item
// are downloaded with a Referer.
type Referrer interface {
	// Refer sets the Referer of requests that p has led to.
	Refer(p *Page, requests ...*Request) error
}

// An Opener is a component with work to do before the first request.
type Opener interface {
	// Open is called once. If it fails, the crawl ends before any request. The context
	// lasts as long as the crawl.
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

// A Component describes how to build a middleware, a pipeline or an extension. Each crawl
// builds its own. The built value may also implement [Opener], [Closer] or
// [RequestFilter].
type Component struct {
	Kind     ComponentKind
	Name     string
	Order    int
	Settings []settings.Definition // those that it reads

	build func(Crawler) (any, error)
}

// NewDownloaderMiddleware returns the component for a [DownloaderMiddleware].
func NewDownloaderMiddleware[T DownloaderMiddleware](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(DownloaderMiddlewares, name, order, build, declare)
}

// NewSpiderMiddleware returns the component for a [SpiderMiddleware].
func NewSpiderMiddleware[T SpiderMiddleware](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(SpiderMiddlewares, name, order, build, declare)
}

// NewPipeline returns the component for a [Pipeline].
func NewPipeline[T Pipeline](name string, order int, build func(Crawler) (T, error), declare ...settings.Definition) Component {
	return newComponent(ItemPipelines, name, order, build, declare)
}

// NewExtension returns the component for an extension. An extension may be any value; its
// constructor usually connects handlers to signals.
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
