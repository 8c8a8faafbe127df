package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/disk"
	"github.com/skitter/skitter/internal/feed/format"
)

// growing is a local file that takes items at its end, or a series of them.
//
// The saved state always describes the file, or holds all that is needed to
// make it so. A write is:
//
//  1. save the state as it will be, with the bytes to be written
//  2. write them over the footer, and sync
//  3. save the state without them
//
// After a crash between 1 and 3, each byte past the old body must be the old
// footer's, the new write's or a zero. If so the write is done again; if not,
// someone else has written there, and the file is refused. Nothing is cut.
//
// A CSV file gains a column in the same way, the pending write being a synced
// copy that is renamed over it.
type growing struct {
	mu      sync.Mutex
	plan    *plan
	opts    Options
	keeper  keeper
	durable bool
	file    disk.File // locked; nil until the file exists
	state   fileState
	pending []byte // the write that state.Before waits for
	known   bool   // state describes the file as found, though it is not ours yet
	buffer  []byte
	err     error // the first failure; after it nothing more is written
}

// fileState is a growing file's cursor.
type fileState struct {
	Shape   uint32           `json:"shape"`
	Members map[string]*mark `json:"members"` // by job
	Batch   int              `json:"batch"`
	Began   time.Time        `json:"began"` // when the batch did
	Count   int              `json:"count"` // our items in the file
	Begun   bool             `json:"begun"` // the file is ours: emptied, or taken as it was
	extent
	Position format.Position `json:"position"`
	Before   *extent         `json:"before,omitempty"`  // the file before the pending write
	Renames  bool            `json:"renames,omitempty"` // the pending write is a rename
}

// An extent describes a whole file.
type extent struct {
	Body digest `json:"body"`
	Tail []byte `json:"tail,omitempty"` // the footer, which the next write covers
}

func (e extent) size() int64 { return e.Body.Size + int64(len(e.Tail)) }

// A mark is how far one job's items are written.
type mark struct {
	Run  int   `json:"run"`
	Base int64 `json:"base"` // the last item in earlier batches
	Last int64 `json:"last"`
	Lost bool  `json:"lost,omitempty"` // the file was changed, and others carried on
}

// A member is one crawl writing to a growing file.
type member struct {
	*growing
	mark   *mark
	shared bool
}

func openGrowing(src source) (writer, int64, error) {
	if src.opts.Shared != nil {
		return src.opts.Shared.joinFile(src)
	}
	g := &growing{plan: src.plan, opts: src.opts, keeper: src.keeper()}
	if err := g.open(src.run); err != nil {
		return nil, 0, errors.Join(err, g.closeFile())
	}
	m, err := g.join(src.run)
	if err != nil {
		return nil, 0, errors.Join(err, g.closeFile())
	}
	return m, m.mark.Last, nil
}

func (g *growing) join(run Run) (*member, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.durable = g.durable || run.Durable
	m := g.state.Members[run.Job]
	if m == nil || m.Run != run.Number {
		m = &mark{Run: run.Number}
		g.state.Members[run.Job] = m
	}
	if m.Lost {
		return nil, changed(g.path(), "changed")
	}
	return &member{growing: g, mark: m}, g.err
}

func (g *growing) path() string { return realPath(g.plan.at(g.state.Batch, g.state.Began)) }

// do runs one change to the file, after any that a crash left unfinished.
func (g *growing) do(change func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err != nil {
		return g.err
	}
	g.err = errors.New("its encoder panicked") // unless replaced below
	err := g.complete()
	if err == nil {
		err = change()
	}
	g.err = err
	return err
}

func (m *member) write(_ context.Context, items []Item) error {
	return m.do(func() error {
		for len(items) > 0 {
			n := len(items)
			if limit := m.plan.BatchItemCount; limit > 0 {
				n = min(n, limit-m.state.Count)
			}
			if err := m.add(m.mark, items[:n]); err != nil {
				return err
			}
			items = items[n:]
		}
		return nil
	})
}

func (m *member) finish(_ context.Context, outcome Outcome) error {
	return m.do(func() error {
		// Even where no empty file is wanted, the last run's items must go.
		wanted := *m.plan.StoreEmpty || m.plan.Overwrite && m.file != nil
		if outcome.Good && wanted && !m.state.Begun && m.state.Batch == 0 {
			if err := m.add(m.mark, nil); err != nil {
				return err
			}
		}
		if !m.state.Begun {
			return nil
		}
		if _, err := m.checkInPlace(); err != nil {
			return err
		}
		if !m.shared {
			m.report()
		}
		return nil
	})
}

func (m *member) release() error {
	if m.shared {
		return nil
	}
	return m.closeFile()
}

func (g *growing) report() {
	g.opts.Stored(Stored{URI: g.plan.at(g.state.Batch, g.state.Began), Scheme: "file", Format: g.plan.Format, Items: g.state.Count})
}

func (g *growing) save(pending []byte) error {
	if !g.durable {
		return nil
	}
	return g.keeper.save(&g.state, pending)
}

// add writes items that fit in the present batch.
func (g *growing) add(m *mark, items []Item) error {
	if err := g.claim(); err != nil {
		return err
	}
	s, codec := &g.state, g.plan.codec
	columns, err := codec.Columns(s.Position, items)
	if err == nil && s.Position.Headed && len(columns) > len(s.Position.Columns) {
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
	g.buffer = append(body, codec.Footer()...)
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
