package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/feed/format"
)

// add writes items that fit in the present batch.
func (g *growing) add(m *mark, items []Item) error {
	if err := g.claim(); err != nil {
		return err
	}
	s, codec := &g.state, g.plan.codec
	columns, err := codec.Columns(s.Position, items)
	if err == nil && s.Position.Headed && len(columns) > len(s.Position.Columns) {
		if s.Position.Adopted > 0 {
			g.opts.Logger.Warn("the header of a file that is appended to lacks some fields; adding them", "file", g.name(), "fields", columns[len(s.Position.Columns):])
		}
		err = g.widen(columns)
	}
	if err != nil {
		return err
	}
	s.Position.Columns = columns
	body, err := codec.Append(g.buffer[:0], &s.Position, items)
	if err != nil {
		return err
	}
	g.buffer = body
	g.buffer = append(g.buffer, codec.Footer()...)
	g.pending, s.Before = g.buffer, new(s.extent)
	s.extent = extent{s.Body.plus(body), codec.Footer()}
	s.Count += len(items)
	if len(items) > 0 {
		m.Last = items[len(items)-1].ID
	}
	if err := g.save(g.pending); err != nil {
		return err
	}
	return g.complete()
}

// claim readies the file for a write: it makes the file ours, or checks that it still is.
func (g *growing) claim() error {
	if g.draft != nil {
		return nil
	}
	s := &g.state
	if err := g.inspect(); err != nil {
		return err
	}
	if g.opts.holdIf(s.Held) != noHold {
		if err := g.startDraft(); err != nil {
			return err
		}
	}
	if s.Begun {
		return nil
	}
	if g.plan.Overwrite {
		// Before the state is saved, for until then a resume empties it again.
		if err := errors.Join(g.file.Truncate(0), g.sync()); err != nil {
			return err
		}
	}
	if err := g.syncDir(); err != nil { // the file may be new
		return err
	}
	s.Begun, g.known = true, false
	return nil
}

// inspect opens the file, and makes the state describe the part of it that is to be kept.
func (g *growing) inspect() error {
	s := &g.state
	if s.Begun {
		grown, err := g.checkInPlace()
		if grown {
			return g.adopt()
		}
		return err
	}
	if err := g.create(); err != nil {
		return err
	}
	info, err := g.file.Stat()
	switch {
	case err != nil:
	case g.plan.Overwrite:
		s.extent, s.Position = extent{}, format.Position{}
	case !g.known || info.Size() != s.size():
		err = g.adopt()
	}
	return err
}

// create opens the batch's file, making it if need be.
func (g *growing) create() error {
	if g.file != nil {
		if same, err := g.isAtPath(); same || err != nil {
			return err
		}
		g.known = false // it was moved away before the first item came
		if err := g.closeFile(); err != nil {
			return err
		}
	}
	if strings.Contains(g.plan.target, "%(batch_time)") {
		// A resume must come to the same name, or this file would be left over.
		if err := g.save(nil); err != nil {
			return err
		}
	}
	dir := filepath.Dir(g.path())
	if err := disk.MkdirAll(g.opts.FS, dir, 0o777); err != nil {
		return err
	}
	return g.openFile(os.O_CREATE)
}

// widen replaces a CSV file with a copy that has more columns.
func (g *growing) widen(columns []string) error {
	s := &g.state
	before := s.extent
	var after digest
	err := disk.WriteTemp(g.opts.FS, g.path(), 0o666, func(w io.Writer) error {
		return g.plan.codec.Widen(io.MultiWriter(w, &after), io.NewSectionReader(g.file, 0, before.size()), &s.Position, columns)
	})
	if err == nil {
		err = g.syncDir()
	}
	if err != nil {
		return fmt.Errorf("adding the column %q: %w", columns[len(columns)-1], err)
	}
	s.extent, s.Before, s.Renames = extent{Body: after}, &before, true
	if err := g.save(nil); err != nil {
		return err
	}
	return g.complete()
}

// complete does the pending write, if there is one, and ends a full batch.
func (g *growing) complete() error {
	s := &g.state
	if s.Before == nil {
		return nil
	}
	apply := g.overwriteFooter
	if s.Renames {
		apply = g.rename
	}
	if err := apply(); err != nil {
		return err
	}
	s.Before, s.Renames, g.pending = nil, false, nil
	if limit := g.plan.BatchItemCount; limit > 0 && s.Count >= limit {
		if g.draft != nil {
			return g.publishDraft() // which comes back here
		}
		return g.nextBatch()
	}
	return g.save(nil)
}

// nextBatch lets go of a full file before telling of it, so that whoever is
// told may move it.
func (g *growing) nextBatch() error {
	s := &g.state
	full := Stored{URI: g.name(), Scheme: "file", Format: g.plan.Format, Items: s.Count}
	for _, m := range s.Members {
		m.Base = m.Last
	}
	*s = fileState{Options: s.Options, Members: s.Members, Batch: s.Batch + 1, Began: laterThan(s.Began), Held: s.Held}
	if err := errors.Join(g.save(nil), g.closeFile()); err != nil {
		return err
	}
	g.opts.Stored(full)
	return nil
}

// laterThan returns the time, but never one that would name the same batch.
func laterThan(t time.Time) time.Time {
	next := t.Add(time.Microsecond).Round(0)
	if now := time.Now(); now.After(next) {
		return now
	}
	return next
}
