package feed

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/settings"
)

// A place is a kind of destination.
type place int

const (
	toFile place = iota
	toStdout
	toDevice // a pipe, a terminal, /dev/null
	toStore
	toSink
	toWebhook
	toUserSink
)

// A plan is a feed, checked and with its defaults filled in.
type plan struct {
	skitter.Feed
	place  place
	scheme string
	target string // the path or URL; after bind, only batch parameters are left
	plugin plugin // of the scheme
	whole  WholeFormat
	codec  *format.Codec // nil for a whole format or a sink
}

// Check returns all that is wrong with feeds whatever the job. It changes
// nothing, and its error matches ErrRefused.
func Check(feeds []skitter.Feed, opts Options) error {
	_, err := newPlans(feeds, opts.withDefaults().Settings)
	return err
}

func newPlans(feeds []skitter.Feed, s *settings.Settings) ([]*plan, error) {
	var plans []*plan
	var errs []error
	for _, f := range feeds {
		p, err := newPlan(f, s)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		plans = append(plans, p)
	}
	return plans, errors.Join(append(errs, checkDistinct(plans))...)
}

func checkDistinct(plans []*plan) error {
	seen := map[string]bool{}
	for _, p := range plans {
		if seen[p.id()] {
			return p.wrap(Refusef("it is named twice; give each feed a place of its own"))
		}
		seen[p.id()] = true
	}
	return nil
}

func newPlan(f skitter.Feed, s *settings.Settings) (*plan, error) {
	p := &plan{Feed: f, target: f.URI}
	if err := p.locate(); err != nil {
		return nil, p.wrap(err)
	}
	p.inherit(s)
	if err := errors.Join(p.checkParameters(), p.checkFields(), p.chooseFormat()); err != nil {
		return nil, p.wrap(refusal{err})
	}
	return p, nil
}

// wrap names the feed in an error.
func (p *plan) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("feed %s: %w", cmp.Or(redact(p.target), `""`), err)
}

func (p *plan) locate() (err error) {
	p.scheme = schemeOf(p.URI)
	var registered bool
	p.plugin, registered = schemes.find(p.scheme)
	switch {
	case strings.TrimSpace(p.URI) == "":
		return Refusef("it has no name; give a path, a URL, or - for standard output")
	case p.Sink != nil:
		p.place = toUserSink
	case p.scheme == "stdout" || slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}, p.URI):
		p.place, p.scheme, p.target = toStdout, "stdout", "stdout:"
	case p.scheme == "" || p.scheme == "file":
		return p.locateFile()
	case isWebhook(p.scheme):
		p.place = toWebhook
	case registered && p.plugin.store != nil:
		p.place = toStore
	case registered:
		p.place = toSink
	default:
		return unknownScheme(p.scheme, append([]string{"file", "stdout", "http", "https"}, schemes.names()...))
	}
	return nil
}

func (p *plan) locateFile() error {
	if p.scheme == "file" {
		path, err := filePath(p.URI)
		if err != nil {
			return err
		}
		p.target = path
	}
	p.scheme = "file"
	if rest, ok := strings.CutPrefix(p.target, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return refusal{err}
		}
		p.target = filepath.Join(home, rest)
	}
	info, err := os.Stat(p.target)
	switch {
	case err == nil && info.IsDir(), p.target == "", os.IsPathSeparator(p.target[len(p.target)-1]):
		return Refusef("it is a folder; name a file, such as %s", filepath.Join(p.target, "items.jsonl"))
	case err == nil && !info.Mode().IsRegular(), p.target == "/dev/stderr",
		strings.HasPrefix(p.target, "/dev/fd/"), strings.HasPrefix(p.target, "/proc/self/fd/"):
		p.place = toDevice
	}
	return nil
}

// inherit fills in the options that the feed leaves to the settings.
func (p *plan) inherit(s *settings.Settings) {
	p.Encoding = cmp.Or(p.Encoding, s.String("FEED_EXPORT_ENCODING"))
	p.Indent = max(cmp.Or(p.Indent, s.Int("FEED_EXPORT_INDENT")), 0)
	if p.place != toStdout && p.place != toDevice {
		p.BatchItemCount = max(cmp.Or(p.BatchItemCount, s.Int("FEED_EXPORT_BATCH_ITEM_COUNT")), 0)
	} else {
		p.BatchItemCount = 0
	}
	if p.StoreEmpty == nil {
		p.StoreEmpty = new(s.Bool("FEED_STORE_EMPTY"))
	}
	if len(p.Fields) == 0 {
		p.Fields = nil
		for _, name := range s.Strings("FEED_EXPORT_FIELDS") {
			p.Fields = append(p.Fields, skitter.FeedField{Name: name})
		}
	}
}

func (p *plan) takesFiles() bool { return p.place <= toStore }

func (p *plan) checkParameters() error {
	if p.place == toUserSink {
		return nil
	}
	rest := parameter.ReplaceAllString(p.target, "0")
	batched := strings.Contains(p.target, "%(batch_id)") || strings.Contains(p.target, "%(batch_time)")
	switch {
	case strings.Contains(rest, "%("):
		return errors.New("a parameter is written like %(name)s or %(batch_id)05d")
	case batched && !p.takesFiles():
		return errors.New("only a file's name can hold a batch's parameters")
	case !batched && p.takesFiles() && p.BatchItemCount > 0:
		return errors.New("batches need a name each; put %(batch_id)d or %(batch_time)s in it")
	case p.place >= toStore:
		_, err := parseURL(rest)
		return err
	}
	return nil
}

func (p *plan) checkFields() error {
	seen := map[string]bool{}
	for _, name := range p.fieldNames() {
		if name == "" {
			return errors.New("one of its fields has no name")
		}
		if seen[name] {
			return fmt.Errorf("it has two fields named %q; rename one", name)
		}
		seen[name] = true
	}
	return nil
}

// fieldNames returns the output's fields, or nil if any may come.
func (p *plan) fieldNames() (names []string) {
	if p.Fields != nil && p.IDField != "" {
		names = append(names, p.IDField)
	}
	for _, field := range p.Fields {
		names = append(names, cmp.Or(field.As, field.Name))
	}
	return names
}

const maxIndent = 16

func (p *plan) chooseFormat() (err error) {
	if !p.takesFiles() {
		if p.Encoder != nil || p.Format != "" && p.Format != "json" {
			return errors.New("it takes items, not files; leave out the format")
		}
		return nil
	}
	if p.Indent > maxIndent {
		return fmt.Errorf("an indent is %d spaces at most", maxIndent)
	}
	name := p.target
	if p.place == toStore {
		name, _, _ = strings.Cut(name, "?")
	}
	ext, compression := extensions(name)
	switch compression = strings.ToLower(cmp.Or(p.Compression, compression, "none")); compression {
	case "gz", "gzip":
		p.Compression = "gzip"
	case "zst", "zstd":
		p.Compression = "zstd"
	case "none":
		p.Compression = "none"
	default:
		return fmt.Errorf("no compression %q; use gzip (.gz) or zstd (.zst)", compression)
	}
	if p.Encoder == nil {
		if ext == "" && p.place != toFile && p.place != toStore {
			ext = "jsonl"
		}
		if p.Format == "" && ext == "" {
			return errors.New("its name does not say the format; end it in .jsonl, .json, .csv or .xml, or add one as in NAME:csv")
		}
		if p.Format, err = findFormat(cmp.Or(p.Format, ext)); err != nil {
			return err
		}
		if p.Format == "tsv" {
			p.Format, p.CSV.Delimiter = "csv", cmp.Or(p.CSV.Delimiter, '\t')
		}
		if plugin, ok := formats.find(p.Format); ok {
			p.whole = plugin.format
			return nil
		}
	}
	p.codec, err = format.New(p.Feed)
	return err
}

// bind fills in the run's parameters.
func (p *plan) bind(run Run) error {
	if p.place == toUserSink {
		return nil
	}
	target, err := fillRun(p.target, p.Params, run, p.place >= toStore)
	if err == nil {
		p.target = target
	}
	return err
}

// at returns a batch's path or URL.
func (p *plan) at(batch int, began time.Time) string { return fillBatch(p.target, batch, began) }

// id names the destination, however its path was spelt, and holds no secret.
func (p *plan) id() string {
	switch p.place {
	case toFile:
		if abs, err := filepath.Abs(p.target); err == nil {
			return realPath(abs)
		}
	case toWebhook, toSink, toUserSink:
		if name := redact(p.target); p.place == toSink && strings.Contains(name, "?table=") {
			return name // a table has one cursor for a job, whatever else the URL says
		}
		// What redact leaves out may be all that tells two feeds apart.
		_, address, _ := strings.Cut(p.target, "//")
		if at := strings.IndexAny(address+"/", "@/"); at < len(address) && address[at] == '@' {
			address = address[at+1:]
		}
		return fmt.Sprintf("%s#%08x", redact(p.target), crc32.ChecksumIEEE([]byte(cmp.Or(address, p.target))))
	}
	return redact(p.target)
}

// shape sums the options that must not change in the middle of a file.
func (p *plan) shape() uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%q %q %q %q %q %q %d %v %v", p.Format, p.Compression,
		strings.ToLower(p.Encoding), p.Fields, p.IDField, p.ItemTypes, p.BatchItemCount, p.CSV, p.XML))
}

// forPlugin describes the plan to a plug-in.
func (p *plan) forPlugin(run Run, opts Options) (Target, error) {
	t := Target{Feed: p.Feed, Fields: p.fieldNames(), Run: run, Settings: opts.Settings, Logger: opts.Logger}
	var err error
	if p.place >= toStore {
		t.URL, err = parseURL(p.at(0, run.Started))
	}
	return t, err
}
