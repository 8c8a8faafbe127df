// Package disk changes files durably: after a crash, a file that it replaces has either
// its old content or its new, whole.
//
// Writes go through the interface [FS], so that tests can fail any of them or simulate a
// power cut (see package faulty). Reads use package os directly.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrLocked says that another open file holds the lock.
var ErrLocked = errors.New("locked by another writer")

// FS changes files. A file's bytes survive a power cut only after File.Sync,
// and its name only after SyncDir.
type FS interface {
	OpenFile(name string, flag int, perm fs.FileMode) (File, error)
	Mkdir(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
	SyncDir(name string) error
}

// File is an open regular file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
	// Lock takes an advisory lock until Close, or returns ErrLocked at once.
	// It hinders no reader.
	Lock() error
}

// OS is the real file system.
type OS struct{}

type osFile struct{ *os.File }

// OpenFile is [os.OpenFile].
func (OS) OpenFile(name string, flag int, perm fs.FileMode) (File, error) {
	f, err := os.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Mkdir is [os.Mkdir].
func (OS) Mkdir(name string, perm fs.FileMode) error { return os.Mkdir(name, perm) }

// Rename is [os.Rename].
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove is [os.Remove].
func (OS) Remove(name string) error { return os.Remove(name) }

// SyncDir makes the names in a folder durable.
func (OS) SyncDir(name string) error { return syncDir(name) }

// MkdirAll makes dir and its parents, durably.
func MkdirAll(fsys FS, dir string, perm fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := MkdirAll(fsys, parent, perm); err != nil {
		return err
	}
	if err := fsys.Mkdir(dir, perm); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsys.SyncDir(parent)
}

// TempName returns the hidden name beside path under which its next content
// is written. It is always the same, so a crash leaves at most one such file.
func TempName(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".skitter-tmp")
}

// WriteTemp writes and syncs TempName(path), with path's permissions if it
// exists and perm if not.
func WriteTemp(fsys FS, path string, perm fs.FileMode, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	f, err := fsys.OpenFile(TempName(path), os.O_RDWR|os.O_CREATE, perm)
	if err != nil {
		return err
	}
	if err := f.Lock(); err != nil {
		return errors.Join(err, f.Close())
	}
	if err = f.Truncate(0); err == nil {
		err = write(io.NewOffsetWriter(f, 0))
	}
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = fsys.Remove(TempName(path)) // the next attempt reuses what is left
	}
	return err
}

// Replace gives path new content. A crash leaves the old or the new, whole.
func Replace(fsys FS, path string, perm fs.FileMode, write func(io.Writer) error) error {
	if err := WriteTemp(fsys, path, perm, write); err != nil {
		return err
	}
	if err := fsys.Rename(TempName(path), path); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}
