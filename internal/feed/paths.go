package feed

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/skitter/skitter/internal/base/disk"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A digest is the length and checksum of what is written to it.
type digest struct {
	Size int64  `json:"size"`
	Sum  uint32 `json:"sum"`
}

func (d *digest) Write(p []byte) (int, error) {
	*d = d.plus(p)
	return len(p), nil
}

func (d digest) plus(p []byte) digest {
	return digest{d.Size + int64(len(p)), crc32.Update(d.Sum, castagnoli, p)}
}

// digestOf reads up to size bytes from the start of a file.
func digestOf(file io.ReaderAt, size int64) (d digest, err error) {
	_, err = io.Copy(&d, io.NewSectionReader(file, 0, size))
	return d, err
}

// realPath follows links as far as path exists, so that replacing a file keeps
// a link to it.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	if to, err := os.Readlink(path); err == nil {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) { // not a loop
			if !filepath.IsAbs(to) {
				to = filepath.Join(realPath(dir), to)
			}
			return realPath(to)
		}
	}
	return filepath.Join(realPath(dir), filepath.Base(path))
}

// CheckCreatable refuses a path that could not be made.
func CheckCreatable(path string) error { return unwritable(disk.CheckCreatable(path)) }

// unwritable tells a wrong path from a failing disk.
func unwritable(err error) error {
	if errors.Is(err, disk.ErrLocked) {
		return Refusef("%w; wait for that one, or write to another file", ErrBusy)
	}
	for _, wrong := range []error{fs.ErrPermission, fs.ErrNotExist, syscall.ENOTDIR, syscall.EISDIR, syscall.EROFS, syscall.ENAMETOOLONG, syscall.ELOOP} {
		if errors.Is(err, wrong) {
			return Refusef("cannot %w; choose a place that you can write to", err)
		}
	}
	return err
}

// changed is the refusal of a file that is not as its run left it.
func changed(path, how string) error {
	return Refusef("%s was %s since this run wrote it; restore it, or remove it to have it written again from the job", filepath.Base(path), how)
}
