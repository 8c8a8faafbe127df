package feed

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/base/userfile"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/web/remote"
	"github.com/skitter/skitter/settings"
)

// A kind is a kind of destination.
type kind int

const (
	toFile kind = iota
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
	kind   kind
	scheme string
	target string      // the path or URL; after bind, only batch parameters are left
	plugin plugin      // of the scheme
	perm   os.FileMode // of a new growing file
	whole  WholeFormat
	codec  *format.Codec // nil for a whole format or a sink
}

// Check returns all that is wrong with feeds whatever the job. It changes
// nothing, and its error matches errkind.Invalid.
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
	p := &plan{Feed: f, target: f.URI, perm: 0o666}
	if err := p.locate(); err != nil {
		return nil, p.wrap(err)
	}
	p.inherit(s)
	if err := errors.Join(p.checkParameters(), p.checkFields(), p.chooseFormat()); err != nil {
		return nil, p.wrap(errkind.Invalid.Wrap(err))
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
		p.kind = toUserSink
	case p.scheme == "stdout" || slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}, p.URI):
		p.kind, p.scheme, p.target = toStdout, "stdout", "stdout:"
	case p.scheme == "" || p.scheme == "file":
		return p.locateFile()
	case isWebhook(p.scheme):
		p.kind = toWebhook
	case remote.FindStore(p.scheme) != nil:
		p.kind = toStore
	case registered:
		p.kind = toSink
	default:
		plugged := slices.Sorted(slices.Values(append(schemes.names(), remote.StoreSchemes()...)))
		return unknownScheme(p.scheme, append([]string{"file", "stdout", "http", "https"}, plugged...))
	}
	return nil
}

func (p *plan) locateFile() error {
	if p.scheme == "file" {
		path, err := remote.FilePath(p.URI)
		if err != nil {
			return err
		}
		p.target = path
	}
	p.scheme = "file"
	p.target = userfile.ExpandHome(p.target)
	info, err := os.Stat(p.target)
	switch {
	case err == nil && info.IsDir(), p.target == "", os.IsPathSeparator(p.target[len(p.target)-1]):
		return Refusef("it is a folder; name a file, such as %s", filepath.Join(p.target, "items.jsonl"))
	case err == nil && !info.Mode().IsRegular(), p.target == "/dev/stderr",
		strings.HasPrefix(p.target, "/dev/fd/"), strings.HasPrefix(p.target, "/proc/self/fd/"):
		p.kind = toDevice
	}
	return nil
}

// bind fills in the run's parameters.
func (p *plan) bind(run Run) error {
	if p.kind == toUserSink {
		return nil
	}
	params := p.Params
	if p.isDocuments() {
		params = map[string]string{}
		maps.Copy(params, p.Params)
		params["path"] = pathParameter
	}
	target, err := fillRun(p.target, params, run, p.kind >= toStore)
	if err == nil {
		p.target = target
	}
	return err
}

// at returns a batch's path or URL.
func (p *plan) at(batch int, began time.Time) string { return fillBatch(p.target, batch, began) }

// id names the destination, however its path was spelt, and holds no secret.
func (p *plan) id() string {
	switch p.kind {
	case toFile:
		if abs, err := filepath.Abs(p.target); err == nil {
			return realPath(abs)
		}
	case toWebhook, toSink, toUserSink:
		if name := redact(p.target); p.kind == toSink && (p.plugin.relay != nil || strings.Contains(name, "?table=")) {
			return name // a table or a topic has one cursor for a job, whatever else the URL says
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

// optionsHash is a checksum of the options that must not change in the middle of a file.
func (p *plan) optionsHash() uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%q %q %q %q %q %q %d %v %v", p.Format, p.Compression,
		strings.ToLower(p.Encoding), p.Fields, p.IDField, p.ItemTypes, p.BatchItemCount, p.CSV, p.XML))
}

// forPlugin describes the plan to a plug-in.
func (p *plan) forPlugin(run Run, opts Options) (Target, error) {
	t := Target{Feed: p.Feed, Fields: p.fieldNames(), Run: run, Settings: opts.Settings, Logger: opts.Logger}
	var err error
	if p.kind >= toStore {
		t.URL, err = remote.ParseURL(p.at(0, run.Started))
	}
	return t, err
}
