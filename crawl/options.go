package crawl

import (
	"io"
	"log/slog"
	"maps"
	"os"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/builtin/logging"
	"github.com/skitter/skitter/internal/engine/network"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/job/frontier"
	"github.com/skitter/skitter/settings"
)

// An Option configures a crawl. Of two that disagree, the later wins.
type Option func(*options)

type options struct {
	base        *settings.Settings
	settings    map[string]any
	args        map[string]string
	components  []skitter.Component
	feeds       []skitter.Feed
	handlers    []func(*skitter.Signals)
	again       bool
	retryFailed bool
	accept      bool
	stdout      io.Writer
	log         logging.Destination
	errs        []error

	trial         func(*skitter.Start) error
	skipPipelines bool
	skipPrepare   bool

	// What the crawls of a runner share.
	runner        *Runner
	hosts         *frontier.Hosts
	bodies        *network.SharedBudget
	sharedFeeds   *feed.Group
	parentSignals *skitter.Signals

	// Where tests make writes fail.
	fs      disk.FS
	openJob func(dir string, options job.Options) (job.Store, error)
}

func collect(opts []Option) *options {
	o := &options{
		base: settings.New(), settings: map[string]any{}, args: map[string]string{},
		stdout: os.Stdout, hosts: &frontier.Hosts{}, openJob: job.Open,
	}
	for _, opt := range opts {
		opt(o)
	}
	return o
}

// Set gives a setting a value, at the priority of the command line.
func Set(name string, value any) Option {
	return func(o *options) { o.settings[name] = value }
}

// Settings starts from a copy of base, whose values keep their priorities.
func Settings(base *settings.Settings) Option {
	return func(o *options) { o.base = base }
}

// Args sets the spider's arguments, as -a does.
func Args(args map[string]string) Option {
	return func(o *options) { maps.Copy(o.args, args) }
}

// Use adds components. One that has the name of an earlier or a built-in one
// takes its place.
func Use(components ...skitter.Component) Option {
	return func(o *options) { o.components = append(o.components, components...) }
}

// Overwrite adds a feed that is replaced, as -O does: URI[:FORMAT].
func Overwrite(uri string) Option { return flagFeed(uri, true) }

// Append adds a feed that is added to, as -o does: URI[:FORMAT].
func Append(uri string) Option { return flagFeed(uri, false) }

func flagFeed(uri string, overwrite bool) Option {
	return func(o *options) {
		f, err := feed.ParseFlag(uri, overwrite)
		o.feeds, o.errs = append(o.feeds, f), append(o.errs, err)
	}
}

// Feed adds a feed with all its options.
func Feed(f skitter.Feed) Option {
	return func(o *options) { o.feeds = append(o.feeds, f) }
}

// On connects handle to the crawl's signals of type S.
func On[S any](handle func(S)) Option {
	return func(o *options) {
		o.handlers = append(o.handlers, func(s *skitter.Signals) { skitter.Connect(s, handle) })
	}
}

// Again begins a new run if the job's last one has finished, stopped at a limit or
// was closed by its spider. It resumes one that was interrupted.
func Again() Option {
	return func(o *options) { o.again = true }
}

// RetryFailed queues the failed requests of the job's last run again.
func RetryFailed() Option {
	return func(o *options) { o.retryFailed = true }
}

// Accept publishes a run despite its alarms, and makes it the baseline of later ones. For
// a run that has finished it forgives any spider error. For a new run it forgives the
// alarms that the run before it raised or, if that one was good, all but MAX_FAILED_SHARE's.
func Accept() Option {
	return func(o *options) { o.accept = true }
}

// Logger has the crawl log through logger, at LOG_LEVEL and above. The default is
// [slog.Default].
func Logger(logger *slog.Logger) Option {
	return func(o *options) { o.log = logging.Destination{Handler: logger.Handler()} }
}

// LogTo writes the log to w in LOG_FORMAT, unless LOG_FILE is set.
func LogTo(w io.Writer) Option {
	return func(o *options) { o.log = logging.Destination{Writer: w} }
}

// Stdout is where the feed "-" goes. The default is [os.Stdout].
func Stdout(w io.Writer) Option {
	return func(o *options) { o.stdout = w }
}
