package feed

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/errkind"
)

// open loads the state and checks the file against it, changing neither. In a
// shared file, run is the first of the crawls to come, and expected has the
// numbers of the others' runs, by job.
func (g *growing) open(run Run, expected map[string]int) (err error) {
	s := &g.state
	var found bool
	if g.pending, found, err = g.cursorStore.load(s); err != nil {
		return err
	}
	g.durable = found
	m := s.Members[run.Job]
	resumes := m != nil && m.Run == run.Number
	optionsChanged := s.Options != g.plan.optionsHash()
	outdated := false
	for job, number := range expected {
		outdated = outdated || s.Members[job] != nil && s.Members[job].Run != number
	}
	switch {
	case !found, g.plan.Overwrite && (!resumes || optionsChanged || outdated):
		// Any other crawl that had written here finds no mark, and writes again.
		*s = fileState{Members: map[string]*mark{}, Began: time.Now()}
		g.pending = nil
	case optionsChanged && resumes && s.Begun && exists(g.path()):
		return Refusef("its options have changed since this run began it; put them back, overwrite it with -O, or write to another file")
	}
	s.Options = g.plan.optionsHash()
	// Once this run has written here, only the state can tell what it first found.
	if !resumes || outdated || s.Batch == 0 && (!s.Begun || !exists(g.path())) {
		s.Held = g.plan.hasEarlierFile()
	}
	if err := g.openFile(0); errors.Is(err, fs.ErrNotExist) {
		if s.Begun {
			g.opts.Logger.Warn("a feed's file is gone; writing it again from the job", "file", g.path())
		}
		g.restartBatch()
		return CheckCreatable(g.path())
	} else if err != nil {
		return err
	}
	if s.Begun {
		if err = g.verify(); err == nil {
			return g.checkGrowth()
		}
		if resumes || !errors.Is(err, errkind.Invalid) {
			return err
		}
		g.forget()
	}
	if g.plan.Overwrite {
		return nil
	}
	g.known = true
	return g.adopt()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkGrowth refuses what another writer appended, if we could not go on
// after it.
func (g *growing) checkGrowth() error {
	if g.state.Before != nil {
		return nil
	}
	info, err := g.file.Stat()
	if err != nil || info.Size() == g.state.size() {
		return err
	}
	return g.adopt()
}

// restartBatch takes the state back to before the present file was begun.
func (g *growing) restartBatch() {
	s := &g.state
	for _, m := range s.Members {
		m.Last, m.Lost = m.Base, false
	}
	*s = fileState{Options: s.Options, Members: s.Members, Batch: s.Batch, Began: s.Began, Held: s.Held}
	g.pending = nil
}

// forget lets a new crawl append to a shared file that has changed since other
// crawls wrote to it. Those can no longer resume.
func (g *growing) forget() {
	g.restartBatch()
	for _, m := range g.state.Members {
		m.Lost = true
	}
}

// verify checks that the file is as the state says, or as a crash in the
// pending write could have left it.
func (g *growing) verify() error {
	s := &g.state
	switch {
	case s.Before == nil:
		return g.match(s.extent)
	case !s.Renames:
		return g.matchPending()
	}
	copied, err := os.Open(disk.TempName(g.path()))
	if errors.Is(err, fs.ErrNotExist) {
		return g.match(s.extent)
	} else if err != nil {
		return err
	}
	defer copied.Close()
	got, err := digestOf(copied, s.size()+1)
	if err != nil {
		return err
	}
	info, err := g.file.Stat()
	switch {
	case err != nil:
		return err
	case got != s.Body.plus(s.Tail):
		return changed(g.path(), "changed")
	case g.plan.Overwrite && s.Before.size() == 0:
		return nil // none of the file is kept
	case info.Size() > s.Before.size():
		return changed(g.path(), "changed")
	}
	return g.match(*s.Before)
}

// readAfter checks the file's body and returns up to n of the bytes after it.
func (g *growing) readAfter(body digest, n int) ([]byte, error) {
	switch got, err := digestOf(g.file, body.Size); {
	case err != nil:
		return nil, err
	case got.Size < body.Size:
		return nil, changed(g.path(), "cut")
	case got != body:
		return nil, changed(g.path(), "changed")
	}
	return io.ReadAll(io.NewSectionReader(g.file, body.Size, int64(n)))
}

// match checks the file against e. A file that we append to may have grown.
func (g *growing) match(e extent) error {
	rest, err := g.readAfter(e.Body, len(e.Tail)+1)
	switch {
	case err != nil, bytes.Equal(rest, e.Tail):
		return err
	case len(rest) < len(e.Tail):
		return changed(g.path(), "cut")
	case len(rest) == len(e.Tail) || g.plan.Overwrite:
		return changed(g.path(), "changed")
	}
	return nil
}

func (g *growing) matchPending() error {
	old := g.state.Before.Tail
	longest := max(len(old), len(g.pending))
	rest, err := g.readAfter(g.state.Before.Body, longest+1)
	if err != nil {
		return err
	}
	if len(rest) > longest {
		return g.match(g.state.extent)
	}
	for i, b := range rest {
		if b != 0 && (i >= len(g.pending) || b != g.pending[i]) && (i >= len(old) || b != old[i]) {
			return changed(g.path(), "changed")
		}
	}
	return nil
}
