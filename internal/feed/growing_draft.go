package feed

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/errkind"
)

// A draft is the hidden file in which a held feed is published. It starts as a copy of
// whatever the feed keeps, takes the run's items, and is renamed over the feed's file.
// So readers see the old content or the new, whole.
//
// While there is a draft, growing's file and path are the draft's, and no state is
// saved: after a crash the draft is simply made again.
type draft struct {
	original disk.File // the feed's file, kept open for its lock
	kept     extent    // what was copied from it
}

// startDraft makes no draft in a folder that takes no new files. The feed's file is
// then written in place.
func (g *growing) startDraft() error {
	info, err := g.file.Stat()
	if err != nil {
		return err
	}
	name := disk.TempName(g.path())
	file, err := g.opts.FS.OpenFile(name, os.O_RDWR|os.O_CREATE, info.Mode().Perm())
	if err != nil {
		if errors.Is(unwritable(err), errkind.Invalid) {
			return nil
		}
		return err
	}
	_ = os.Chmod(name, info.Mode().Perm()) // undoes the umask; some file systems have no modes
	g.draft, g.file = &draft{original: g.file, kept: g.state.extent}, file
	return copyOver(file, g.draft.original, g.draft.kept.size())
}

// copyOver makes to's content the first size bytes of from.
func copyOver(to disk.File, from io.ReaderAt, size int64) error {
	if err := to.Truncate(0); err != nil {
		return err
	}
	_, err := io.CopyBuffer(io.NewOffsetWriter(to, 0), io.NewSectionReader(from, 0, size), make([]byte, min(size+1, 1<<20)))
	return err
}

// publishDraft makes the rename a pending write, and does it.
func (g *growing) publishDraft() error {
	d := g.draft
	if d == nil {
		return nil
	}
	info, err := d.original.Stat()
	if err != nil {
		return err
	}
	if size := d.kept.size(); size > 0 && info.Size() != size {
		return Refusef("another program changed the file while it was being published; with JOBDIR, run again")
	}
	if err := errors.Join(g.file.Sync(), g.closeFile()); err != nil {
		return err
	}
	g.draft, g.file = nil, d.original
	g.state.Before, g.state.Renames = &d.kept, true
	if err := g.syncDir(); err != nil {
		return err
	}
	if err := g.save(nil); err != nil {
		return err
	}
	return g.complete()
}

// unlock closes the feed's file, and discards a draft that was not published.
func (g *growing) unlock() error {
	err := g.closeFile()
	if g.draft != nil {
		_ = g.opts.FS.Remove(g.path()) // the next draft reuses what is left
		err = errors.Join(err, g.draft.original.Close())
		g.draft = nil
	}
	return err
}

var (
	batchID       = regexp.MustCompile(`%\(batch_id\)\d*[sd]`)
	globCharacter = regexp.MustCompile(`[*?\[]`)
)

// hasEarlierFile reports whether a file that the run could write to has content.
func (p *plan) hasEarlierFile() bool {
	if strings.Contains(p.target, "%(batch_time)") {
		return false
	}
	pattern := globCharacter.ReplaceAllString(p.target, "[$0]")
	if runtime.GOOS != "windows" {
		pattern = strings.ReplaceAll(pattern, `\`, `\\`)
	}
	// The pattern is escaped, so it is valid.
	paths, _ := filepath.Glob(strings.ReplaceAll(batchID.ReplaceAllString(pattern, "[0-9]*"), "%%", "%"))
	return slices.ContainsFunc(append(paths, p.at(0, time.Time{})), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
}
