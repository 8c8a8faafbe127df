package feed

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
)

// A backup is a file beside a feed. It keeps the items of a temporary job, which
// would be lost if the feed never got them. A held feed's backup is written as the
// crawl goes, so that it survives a kill, and is removed once the feed is published.
//
// A backup that cannot be written is a warning: the run may still end well.
type backup struct {
	path    string
	movable bool // moving it over the feed's file publishes it
	pump    *pump
}

// newBackup returns nil if p's feed needs none, or if it cannot be made.
func newBackup(p *pump) *backup {
	name := p.backupBase()
	if !p.run.Temporary || name == "" {
		return nil
	}
	// The name has no extension of the feed's own, so that *.csv does not match it.
	name += ".unpublished"
	f := p.Feed
	f.Overwrite, f.BatchItemCount, f.Params = true, -1, nil
	replaces := p.Overwrite && p.kind != toSink && p.opts.Shared == nil
	if !replaces {
		// Later runs will not supersede these items, so they must not reuse the name.
		name += p.run.Started.UTC().Format("-2006-01-02T15-04-05-") + p.run.Job[:min(len(p.run.Job), 6)]
	}
	sameFormat := p.kind == toFile && p.codec != nil && p.Encoder == nil && strings.HasPrefix(strings.ToLower(p.Encoding), "utf") // others can fail
	if !sameFormat {
		name += ".jsonl"
		f = skitter.Feed{
			Format: "jsonl", Compression: "none", Encoding: "utf-8", Indent: -1, BatchItemCount: -1, Overwrite: true,
			Fields: f.Fields, IDField: f.IDField, ItemTypes: f.ItemTypes, Filter: f.Filter,
		}
	}
	if CheckCreatable(name) != nil {
		dir := cmp.Or(p.opts.Settings.String("FEED_TEMPDIR"), os.TempDir())
		name = filepath.Join(dir, p.run.Job+"-"+filepath.Base(name))
	}
	f.URI = strings.ReplaceAll(name, "%", "%%")
	b := &backup{path: name, movable: replaces && sameFormat && p.BatchItemCount == 0, pump: newPump(p.source)}
	b.pump.opts.Live, b.pump.opts.Shared, b.pump.opts.Stored, b.pump.unmatched = true, nil, func(Stored) {}, nil
	var err error
	if b.pump.plan, err = newPlan(f, p.opts.Settings); err == nil {
		b.pump.perm = p.backupPerm()
		b.pump.writer, _, err = openGrowing(b.pump.source)
	}
	if err != nil {
		b.warn(err)
		return nil
	}
	return b
}

// backupBase returns the path that a backup is named after: the feed's own, or for a
// remote feed a name in the working folder. It is "" for a stream or a relay.
func (p *pump) backupBase() string {
	if w, ok := p.writer.(*sinkWriter); ok {
		if table, ok := w.sink.(Table); ok {
			return table.BackupBase()
		}
		return p.scheme
	}
	if d, ok := p.writer.(*documents); ok {
		return filepath.Join(d.folder, "items")
	}
	switch name := p.at(0, p.run.Started); p.kind {
	case toFile:
		return name
	case toStore:
		return filepath.Base(redact(name))
	default:
		return ""
	}
}

// backupPerm keeps a backup as private as its feed.
func (p *pump) backupPerm() fs.FileMode {
	if info, err := os.Stat(p.at(0, p.run.Started)); err == nil && p.kind == toFile {
		return info.Mode().Perm()
	}
	return 0o600
}

// write copies the log into the backup until closing is closed.
func (b *backup) write(ctx context.Context, closing <-chan struct{}) {
	p := b.pump
	p.err = errors.Join(protect(func() error { return p.follow(ctx, closing) }), p.writer.release())
	p.stopped.Store(true)
	if p.err != nil {
		b.warn(p.err)
	}
}

// hasItems reports whether this run wrote any to the backup.
func (b *backup) hasItems() bool {
	m, ok := b.pump.writer.(*member)
	return ok && m.state.Count > 0 && b.pump.err == nil
}

func (b *backup) warn(err error) {
	b.pump.opts.Logger.Warn("cannot back up the run's items, which are lost unless their feed gets them", "file", b.path, "error", err)
}

func removeBackup(path string, opts Options) {
	if err := opts.FS.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		opts.Logger.Warn("cannot remove the backup of items that are now published", "error", err)
	}
}
