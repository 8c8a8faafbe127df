package feed

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/settings"
)

// Target is a feed as a plug-in sees it. The items that a plug-in gets are
// already filtered, and their fields chosen and renamed; format.Members reads
// them without allocating.
//
// A plug-in returns an error made by Refusef for what waiting cannot mend, and
// keeps secrets out of its errors. The feed's name is added to them.
type Target struct {
	Feed     skitter.Feed // with the settings' defaults filled in
	URL      *url.URL     // the URI with its parameters filled in; nil for a local file
	Fields   []string     // the only fields that items have, in order; nil if any may come
	Run      Run          // Key has the fields' names in the feed
	Settings *settings.Settings
	Logger   *slog.Logger
}

// A WholeFormat writes a file that cannot be appended to. It may range over
// items more than once and gets the same each time; there may be none. It must
// return an error that items yields.
type WholeFormat func(ctx context.Context, w io.Writer, items iter.Seq2[Item, error], t Target) error

// A Store keeps whole objects. A key is a URL's path without its first slash.
// Calls come one at a time, and a failed Put is retried.
type Store interface {
	// Check finds out whether key could be written, leaving nothing behind.
	Check(ctx context.Context, key string) (exists bool, err error)
	// Put replaces the object. Readers see the old one or the new, whole.
	Put(ctx context.Context, key string, content *io.SectionReader) error
	Close() error
}

// A Sink takes one run's items and keeps its own cursor, in the transaction
// that takes them. Calls come one at a time. After a failed Write, Cursor is
// asked again and only the items after it are sent, so it does not matter
// whether that transaction went through.
type Sink interface {
	// Cursor returns the greatest ID written for the target's Run.Job and
	// Run.Number, or 0. Its first call, before the crawl, must change nothing.
	Cursor(ctx context.Context) (int64, error)
	// Write stores some items, never none, and their last ID as the cursor.
	Write(ctx context.Context, items []Item) error
	// Finish is called when the sink has every item so far. It is retried, and
	// called again each time that the job is rerun.
	Finish(ctx context.Context, outcome Outcome) error
	// Close is always called, whether or not Finish was.
	Close() error
}

// A plugin is what one format's name or one URL scheme stands for.
type plugin struct {
	format WholeFormat
	store  func(context.Context, Target) (Store, error)
	sink   func(context.Context, Target) (Sink, error)
}

type registry struct {
	mu      sync.RWMutex
	plugins map[string]plugin
}

var (
	formats = registry{plugins: map[string]plugin{}}
	schemes = registry{plugins: map[string]plugin{}}
)

// RegisterFormat adds a format, whose name is also its extension. Like the
// other Register functions it is for a plug-in's init, and panics on a repeat.
func RegisterFormat(name string, write WholeFormat) { formats.add(name, plugin{format: write}) }

// RegisterStore adds a URL scheme for files in any format.
func RegisterStore(scheme string, open func(context.Context, Target) (Store, error)) {
	schemes.add(scheme, plugin{store: open})
}

// RegisterSink adds a URL scheme that takes items rather than files.
func RegisterSink(scheme string, open func(context.Context, Target) (Sink, error)) {
	schemes.add(scheme, plugin{sink: open})
}

func (r *registry) add(name string, p plugin) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.plugins[name]; ok {
		panic("feed: " + name + " is registered twice")
	}
	r.plugins[name] = p
}

func (r *registry) find(name string) (plugin, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	p, ok := r.plugins[name]
	return p, ok
}

func (r *registry) names() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.plugins))
}

func formatNames() []string { return append(format.Names(), formats.names()...) }

// pluginOf names the package that brings a format or scheme, for the error
// that a program without it gives.
var pluginOf = map[string]string{
	"xlsx": "xlsx", "parquet": "parquet",
	"s3": "s3", "ftp": "ftp", "ftps": "ftp", "kafka": "kafka",
	"sqlite": "sqlite", "postgres": "postgres", "postgresql": "postgres", "mysql": "mysql",
}

func notLinked(name string) error {
	return Refusef(`%s is not part of this program; add import _ "github.com/skitter/skitter/plugin/%s"`, name, pluginOf[name])
}
