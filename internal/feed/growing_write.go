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
			g.opts.Logger.Warn("the header of a file that is appended to lacks some fields; adding them", "file", g.path(), "fields", columns[len(s.Position.Columns):])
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
	if s.Count += len(items); len(items) > 0 {
		m.Last = items[len(items)-1].ID
	}
	if err := g.save(g.pending); err != nil {
		return err
	}
	return g.complete()
}

// claim makes the file ours, or checks that it still is.
func (g *growing) claim() error {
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
		// Before the state is saved, for until then a resume empties it again.
		s.extent, s.Position = extent{}, format.Position{}
		if err = g.file.Truncate(0); err == nil && g.durable {
			err = g.file.Sync()
		}
	case !g.known || info.Size() != s.size():
		err = g.adopt()
	}
	if err == nil {
		err = g.syncDir() // the file may be new
	}
	s.Begun, g.known = err == nil, false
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
		return g.nextBatch()
	}
	return g.save(nil)
}

// nextBatch lets go of a full file before telling of it, so that whoever is
// told may move it.
func (g *growing) nextBatch() error {
	s := &g.state
	full := Stored{URI: g.plan.at(s.Batch, s.Began), Scheme: "file", Format: g.plan.Format, Items: s.Count}
	for _, m := range s.Members {
		m.Base = m.Last
	}
	*s = fileState{Shape: s.Shape, Members: s.Members, Batch: s.Batch + 1, Began: laterThan(s.Began)}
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
