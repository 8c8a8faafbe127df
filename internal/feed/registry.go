package feed

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/web/remote"
	"github.com/skitter/skitter/settings"
)

// Target is a feed as a plug-in sees it. The items that a plug-in gets are
// already filtered, and their fields chosen and renamed; format.Members reads
// them without allocating.
//
// A plug-in returns an error made by Refusef for a failure that a retry cannot fix, and
// keeps secrets out of its errors. The feed's name is added to them.
type Target struct {
	Feed     skitter.Feed // with the settings' defaults filled in
	URL      *url.URL     // the URI with its parameters filled in; nil for a local file
	Fields   []string     // the only fields that items have, in order; nil if any may come
	Run      Run
	Settings *settings.Settings
	Logger   *slog.Logger
}

// Items are some of a run's items, in order. One may range over them more than
// once and gets the same each time; there may be none. An error that they yield
// must be returned.
type Items = iter.Seq2[Item, error]

// A WholeFormat writes a file that cannot be appended to.
type WholeFormat func(ctx context.Context, w io.Writer, items Items, t Target) error

// A Sink takes one run's items and keeps its own cursor, in the transaction
// that takes them. Calls come one at a time.
type Sink interface {
	// Cursor returns the greatest ID written for the target's Run.Job and
	// Run.Number, or 0. It is called once, before the crawl, and must find out
	// whether Write could succeed while changing nothing.
	Cursor(ctx context.Context) (int64, error)
	// Write stores all of items and their last ID as the cursor, or nothing. It
	// is retried after a failure, when it may have gone through all the same, so
	// it must skip the items up to its cursor.
	Write(ctx context.Context, items Items) error
	Close() error
}

// A Table is a Sink whose rows a run can replace. While it has rows from other
// runs its feed is held, and then gets all of the run's items in one Write.
type Table interface {
	Sink
	// HasOtherRows reports whether any row was not written by the target's run.
	// It is called once, after Cursor.
	HasOtherRows(ctx context.Context) (bool, error)
	// BackupBase returns the path after which a file of unpublished items is named.
	BackupBase() string
}

// A Relay is a plug-in's destination that cannot keep a cursor, and so gets each
// item at least once.
type Relay interface {
	skitter.FeedSink
	Close()
}

// A plugin is what one format's name or one URL scheme stands for.
type plugin struct {
	format WholeFormat
	sink   func(context.Context, Target) (Sink, error)
	relay  func(context.Context, Target) (Relay, error)
	rows   RowReader
}

type registry struct {
	mu      sync.RWMutex
	plugins map[string]plugin
}

var (
	formats = registry{plugins: map[string]plugin{}}
	schemes = registry{plugins: map[string]plugin{}}
	readers = registry{plugins: map[string]plugin{}}
)

// RegisterFormat adds a format, whose name is also its extension. Like the
// other Register functions it is for a plug-in's init, and panics on a repeat.
func RegisterFormat(name string, write WholeFormat) { formats.add(name, plugin{format: write}) }

// RegisterSink adds a URL scheme that takes items rather than files.
func RegisterSink(scheme string, open func(context.Context, Target) (Sink, error)) {
	schemes.add(scheme, plugin{sink: open})
}

// RegisterRelay adds a URL scheme whose cursor the job keeps. open must find out
// whether Write could succeed while changing nothing.
func RegisterRelay(scheme string, open func(context.Context, Target) (Relay, error)) {
	schemes.add(scheme, plugin{relay: open})
}

// RegisterRows adds a file extension or a URL scheme for ReadRows.
func RegisterRows(name string, read RowReader) { readers.add(name, plugin{rows: read}) }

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

// Formats returns the names of the formats that this program has.
func Formats() []string {
	return slices.Concat(format.Names(), []string{markdownFormat}, formats.names())
}

// A bundled plug-in is one of the packages in the folder plugin.
type bundled struct {
	pkg       string
	isFormat  bool // and not a URL scheme
	readsRows bool
}

// pluginOf lists the bundled plug-ins by format or scheme. It only lets a program that
// lacks one say which package to import: a plug-in works without being listed.
var pluginOf = map[string]bundled{
	"xlsx":       {pkg: "xlsx", isFormat: true, readsRows: true},
	"parquet":    {pkg: "parquet", isFormat: true},
	"s3":         {pkg: "s3"},
	"kafka":      {pkg: "kafka"},
	"redis":      {pkg: "redis"},
	"rediss":     {pkg: "redis"},
	"postgres":   {pkg: "postgres", readsRows: true},
	"postgresql": {pkg: "postgres", readsRows: true},
	"mysql":      {pkg: "mysql", readsRows: true},
	"mariadb":    {pkg: "mysql", readsRows: true},
}

func unknownScheme(scheme string, known []string) error {
	if pluginOf[scheme].pkg != "" && !slices.Contains(schemes.names(), scheme) {
		return notLinked(scheme)
	}
	return Refusef("no scheme %q among %s%s", scheme, strings.Join(known, ", "), suggest.Hint(scheme, known))
}

func notLinked(name string) error { return remote.NotLinked(name, pluginOf[name].pkg) }
