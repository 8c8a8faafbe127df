package media

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/web/remote"
)

// A store keeps files under paths, in a folder or a remote place.
type store struct {
	crawler skitter.Crawler
	setting string // which names it in messages, as its address may hold a password
	folder  string
	objects remote.Store // if there is no folder
	prefix  string       // of the remote keys
	scratch *scratch
}

// A storeError ends the crawl. Any other error fails only one file.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func (s *store) asStoreError(err error) error {
	if err == nil {
		return nil
	}
	return storeError{fmt.Errorf("%s: %w", s.setting, err)}
}

func openStore(c skitter.Crawler, setting string) (_ *store, err error) {
	s, uri := &store{crawler: c, setting: setting}, c.Settings().String(setting)
	if s.folder, err = remote.LocalPath(uri); err == nil && s.folder == "" {
		s.objects, s.prefix, err = remote.OpenStore(uri, c.Settings())
	}
	return s, s.asStoreError(err)
}

// check finds out whether files can be written.
func (s *store) check(ctx context.Context) error {
	if s.objects != nil {
		defer s.objects.Close() // its connections, in case that the crawl does not begin
		return s.asStoreError(s.objects.Check(ctx, s.prefix+"full/check"))
	}
	err := disk.MkdirAll(disk.OS{}, s.folder, 0o777)
	if err == nil {
		s.scratch, err = newScratch(s.folder)
	}
	if err != nil {
		return s.asStoreError(errkind.Invalid.Errorf("cannot write in the folder %s: %w", s.folder, cmp.Or(errors.Unwrap(err), err)))
	}
	return s.close()
}

// open makes the scratch folder. For a local store that is inside the store, so that a
// draft can be renamed into place.
func (s *store) open() (err error) {
	s.scratch, err = newScratch(cmp.Or(s.folder, os.TempDir()))
	return s.asStoreError(err)
}

func (s *store) close() error {
	err := s.scratch.remove()
	if s.objects != nil {
		err = errors.Join(err, s.objects.Close())
	}
	return s.asStoreError(err)
}

func (s *store) retry(ctx context.Context, attempt func() error) error {
	if s.objects == nil {
		return s.asStoreError(attempt())
	}
	return s.asStoreError(remote.Retry(ctx, s.crawler.Settings(), attempt, func(err error, wait time.Duration) {
		s.crawler.Logger().Warn(s.setting+" failed; trying again", "error", err, "wait", wait)
	}))
}

func (s *store) local(path string) string { return filepath.Join(s.folder, filepath.FromSlash(path)) }

// fresh describes the file at path, if there is one that has not expired.
func (s *store) fresh(ctx context.Context, path string, expiry time.Duration) (about remote.Object, ok bool, err error) {
	if expiry == 0 {
		return about, false, nil
	}
	err = s.retry(ctx, func() (err error) {
		about, err = s.stat(ctx, path)
		if ok = err == nil; errors.Is(err, fs.ErrNotExist) || s.objects != nil && errors.Is(err, fs.ErrPermission) {
			return nil // a login that may only write has to download each time
		}
		return err
	})
	if ok = ok && about.Size > 0 && time.Since(about.Modified) < expiry; ok && about.Checksum == "" {
		ok, err = s.read(ctx, path, func(content io.Reader) {
			sum := newChecksum()
			about.Size, _ = io.Copy(sum, content)
			about.Checksum = hex.EncodeToString(sum.Sum(nil))
		})
	}
	return about, ok, err
}

func (s *store) stat(ctx context.Context, path string) (remote.Object, error) {
	if s.objects != nil {
		return s.objects.Stat(ctx, s.prefix+path)
	}
	info, err := os.Stat(s.local(path))
	if err != nil {
		return remote.Object{}, err
	}
	return remote.Object{Size: info.Size(), Modified: info.ModTime()}, nil
}

// read passes the file at path to use, if there is one. use need not report read errors:
// read sees them itself, and may then call use again.
func (s *store) read(ctx context.Context, path string, use func(io.Reader)) (found bool, err error) {
	err = s.retry(ctx, func() (err error) {
		var content io.ReadCloser
		if s.objects != nil {
			content, err = s.objects.Get(ctx, s.prefix+path)
		} else {
			content, err = os.Open(s.local(path))
		}
		if found = err == nil; errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer content.Close()
		watched := watchedReader{Reader: content}
		use(&watched)
		return watched.err
	})
	return found && err == nil, err
}

// A watchedReader records read errors, so that a failing store is not mistaken for a
// corrupt image.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// keep puts the draft at path, durably. A crash leaves the old file there or the new.
func (s *store) keep(ctx context.Context, path string, d *draft, contentType string) error {
	return s.retry(ctx, func() error {
		if s.objects != nil {
			return s.objects.Put(ctx, s.prefix+path, d.content(), remote.Object{Size: d.size, ContentType: contentType, Checksum: d.checksum()})
		}
		fsys, name := disk.OS{}, s.local(path)
		if err := errors.Join(d.file.Sync(), d.file.Close(), disk.MkdirAll(fsys, filepath.Dir(name), 0o777)); err != nil {
			return err
		}
		if err := fsys.Rename(d.file.Name(), name); err != nil {
			return err
		}
		return fsys.SyncDir(filepath.Dir(name))
	})
}
