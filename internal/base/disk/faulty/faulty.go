// Package faulty is a [disk.FS] for tests. It changes real files, fails on cue, and
// remembers what was synced, so that it can undo the rest as a power cut would.
package faulty

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/skitter/skitter/internal/base/disk"
)

// FS treats files that existed before it as synced. Paths must be absolute.
type FS struct {
	before func(operation string) error

	mu           sync.Mutex
	named, fixed map[string]*node // as they are now, and as of their folder's last sync; nil if absent
}

// A node is a file or a folder, whatever its name.
type node struct {
	isDir  bool
	synced []byte
}

// New returns a file system that calls before ahead of each change. If before returns an
// error, the change fails with it. A write that fails writes half of its bytes.
func New(before func(operation string) error) *FS {
	return &FS{before: before, named: map[string]*node{}, fixed: map[string]*node{}}
}

// change does an operation on paths, once it knows what they held before.
func (f *FS) change(operation string, do func() error, paths ...string) error {
	if err := f.before(operation + " " + filepath.Base(paths[0])); err != nil {
		return &fs.PathError{Op: operation, Path: paths[0], Err: err}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range paths {
		if _, known := f.named[path]; known {
			continue
		}
		var found *node
		if data, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			found = &node{isDir: err != nil, synced: data}
		}
		f.named[path], f.fixed[path] = found, found
	}
	return do()
}

// OpenFile implements [disk.FS].
func (f *FS) OpenFile(name string, flag int, perm fs.FileMode) (disk.File, error) {
	opened := &file{fs: f, name: name}
	err := f.change("open", func() (err error) {
		opened.File, err = (disk.OS{}).OpenFile(name, flag, perm)
		if err == nil && f.named[name] == nil {
			f.named[name] = &node{}
		}
		opened.node = f.named[name]
		return err
	}, name)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Mkdir implements [disk.FS].
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	return f.change("mkdir", func() error {
		err := os.Mkdir(name, perm)
		if err == nil {
			f.named[name] = &node{isDir: true}
		}
		return err
	}, name)
}

// Rename implements [disk.FS], for files.
func (f *FS) Rename(from, to string) error {
	return f.change("rename", func() error {
		err := os.Rename(from, to)
		if err == nil {
			f.named[to], f.named[from] = f.named[from], nil
		}
		return err
	}, from, to)
}

// Remove implements [disk.FS].
func (f *FS) Remove(name string) error {
	return f.change("remove", func() error {
		err := os.Remove(name)
		if err == nil {
			f.named[name] = nil
		}
		return err
	}, name)
}

// SyncDir implements [disk.FS].
func (f *FS) SyncDir(name string) error {
	return f.change("sync folder", func() error {
		for path, n := range f.named {
			if filepath.Dir(path) == name {
				f.fixed[path] = n
			}
		}
		return nil
	}, name)
}

// CutPower discards every byte that was not synced. New names, renames and removals
// go too unless keepNames, for a real disk may write those first. No file may be open.
func (f *FS) CutPower(keepNames bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	left := f.fixed
	if keepNames {
		left = f.named
	}
	var errs []error
	for path, n := range left {
		if n != nil && !n.isDir {
			errs = append(errs, os.WriteFile(path, n.synced, 0o600))
		}
	}
	for path, n := range left {
		if n == nil {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	clear(f.named)
	clear(f.fixed)
	return errors.Join(errs...)
}

type file struct {
	disk.File
	fs   *FS
	node *node
	name string
}

func (f *file) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.fs.change("write", func() error { return nil }, f.name); err != nil {
		n, _ := f.File.WriteAt(data[:len(data)/2], offset)
		return n, err
	}
	return f.File.WriteAt(data, offset)
}

func (f *file) Truncate(size int64) error {
	return f.fs.change("truncate", func() error { return f.File.Truncate(size) }, f.name)
}

func (f *file) Sync() error {
	return f.fs.change("sync", func() (err error) {
		f.node.synced, err = io.ReadAll(io.NewSectionReader(f.File, 0, math.MaxInt64))
		return err
	}, f.name)
}
