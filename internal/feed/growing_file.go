package feed

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/feed/format"
)

func (g *growing) openFile(flag int) error {
	file, err := g.opts.FS.OpenFile(g.path(), os.O_RDWR|flag, g.plan.perm)
	if err != nil {
		return unwritable(err)
	}
	if err := file.Lock(); err != nil {
		return errors.Join(unwritable(err), file.Close())
	}
	g.file = file
	return nil
}

func (g *growing) closeFile() error {
	if g.file == nil {
		return nil
	}
	file := g.file
	g.file = nil
	return file.Close()
}

func (g *growing) syncDir() error {
	if !g.syncs() {
		return nil
	}
	return g.opts.FS.SyncDir(filepath.Dir(g.path()))
}

// isAtPath reports whether the open file still has its name.
func (g *growing) isAtPath() (bool, error) {
	open, err := g.file.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(g.path())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && os.SameFile(open, named), err
}

// checkInPlace catches a writer that ignores the lock. One that only appended
// to a file that we append to does no harm.
func (g *growing) checkInPlace() (grown bool, err error) {
	same, err := g.isAtPath()
	if err != nil {
		return false, err
	}
	if !same {
		return false, Refusef("the file was moved or removed during the crawl; with JOBDIR, run again to have it written from the job")
	}
	info, err := g.file.Stat()
	if err != nil || info.Size() == g.state.size() {
		return false, err
	}
	if err := g.verify(); err != nil {
		return false, err
	}
	return true, nil
}

// adopt reads the file so as to append to it.
func (g *growing) adopt() error {
	info, err := g.file.Stat()
	if err != nil {
		return err
	}
	s := &g.state
	if info.Size() == 0 {
		s.extent, s.Position = extent{}, format.Position{}
		return nil
	}
	s.Position, s.Tail, err = g.plan.codec.Adopt(io.NewSectionReader(g.file, 0, info.Size()))
	if err != nil {
		return Refusef("cannot append to %s: %w; fix it, overwrite it with -O, or write to another file", filepath.Base(g.path()), err)
	}
	s.Body, err = digestOf(g.file, info.Size()-int64(len(s.Tail)))
	return err
}

// overwriteFooter does a pending write. Doing it twice does no harm.
func (g *growing) overwriteFooter() error {
	before := g.state.Before
	info, err := g.file.Stat()
	if err != nil {
		return err
	}
	end := g.state.size()
	if info.Size() > max(end, before.size()) {
		return g.sync() // it was done, and another writer has carried on
	}
	if _, err = g.file.WriteAt(g.pending, before.Body.Size); err == nil && info.Size() > end {
		err = g.file.Truncate(end) // the old footer was longer than all the new
	}
	if err != nil {
		// Leave a valid file if the disk allows; a resume copes either way.
		if g.file.Truncate(before.size()) == nil {
			_, _ = g.file.WriteAt(before.Tail, before.Body.Size)
		}
		return err
	}
	return g.sync()
}

func (g *growing) sync() error {
	if !g.syncs() {
		return nil
	}
	return g.file.Sync()
}

// rename puts a draft or a widened copy in the file's place, unless that was done.
func (g *growing) rename() error {
	path := g.path()
	if !exists(disk.TempName(path)) {
		return g.syncDir()
	}
	if err := g.closeFile(); err != nil { // Windows cannot rename over an open file
		return err
	}
	err := g.opts.FS.Rename(disk.TempName(path), path)
	// A file that is mounted into a container can be written, but not replaced.
	unmovable := errors.Is(err, syscall.EBUSY) || errors.Is(err, fs.ErrPermission)
	if err == nil || unmovable {
		err = g.openFile(0)
	}
	if err == nil && unmovable {
		err = g.copyIn(disk.TempName(path))
	}
	if err != nil {
		return err
	}
	return g.syncDir()
}

// copyIn gives the file the content of another, which it removes.
func (g *growing) copyIn(name string) error {
	from, err := os.Open(name)
	if err != nil {
		return err
	}
	if err := errors.Join(copyOver(g.file, from, g.state.size()), from.Close(), g.file.Sync()); err != nil {
		return err
	}
	return g.opts.FS.Remove(name)
}
