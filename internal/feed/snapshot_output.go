package feed

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/web/remote"
)

// A snapshotOutput is where a snapshot is written: a file, a store or a device.
type snapshotOutput interface {
	// check finds out whether name can be written, and where it can tell,
	// whether it still holds what was stored there. Its error is errUnreadable
	// if name can be written, but whether it exists is unknown.
	check(ctx context.Context, name string, stored *digest) (exists bool, err error)
	put(ctx context.Context, name string, render func(io.Writer) error) error
	io.Closer
}

var errUnreadable = errors.New("the login may write, but not read")

func openSnapshotOutput(src source, target Target) (snapshotOutput, error) {
	switch src.kind {
	case toFile:
		return fileOutput{src.opts.FS}, nil
	case toStore:
		spool, err := src.tempFile()
		if err != nil {
			return nil, err
		}
		store, err := remote.FindStore(src.scheme)(target.URL, src.opts.Settings)
		if err != nil {
			return nil, errors.Join(err, spool.Close())
		}
		return storeOutput{src, store, spool}, nil
	}
	out, err := openDevice(src)
	return deviceOutput{out}, err
}

type fileOutput struct{ fs disk.FS }

func (fileOutput) check(_ context.Context, name string, stored *digest) (bool, error) {
	path := realPath(name)
	if err := CheckCreatable(path); err != nil {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, unwritable(err)
	}
	defer file.Close()
	if stored == nil {
		return true, nil
	}
	got, err := digestOf(file, math.MaxInt64)
	if err == nil && got != *stored {
		err = changed(path, "changed")
	}
	return true, err
}

func (s fileOutput) put(_ context.Context, name string, render func(io.Writer) error) error {
	path := realPath(name)
	if err := disk.MkdirAll(s.fs, filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return disk.Replace(s.fs, path, 0o666, render)
}

func (fileOutput) Close() error { return nil }

type storeOutput struct {
	src   source
	store remote.Store
	spool tempFile
}

func objectKey(uri string) (string, error) {
	u, err := remote.ParseURL(uri)
	if err != nil {
		return "", err
	}
	key := strings.TrimPrefix(u.Path, "/")
	if key == "" || strings.HasSuffix(key, "/") {
		return "", Refusef("it names no file; add a name such as items.jsonl")
	}
	return key, nil
}

func (s storeOutput) check(ctx context.Context, name string, _ *digest) (bool, error) {
	key, err := objectKey(name)
	if err != nil {
		return false, err
	}
	if err := s.store.Check(ctx, key); err != nil {
		return false, err
	}
	// A login that may only write is enough to overwrite.
	_, err = s.store.Stat(ctx, key)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, fs.ErrPermission) && s.src.Overwrite:
		return false, errUnreadable
	}
	return err == nil, err
}

func (s storeOutput) put(ctx context.Context, name string, render func(io.Writer) error) error {
	key, err := objectKey(name)
	if err != nil {
		return err
	}
	var written digest
	if err := render(io.MultiWriter(io.NewOffsetWriter(s.spool, 0), &written)); err != nil {
		return err
	}
	return s.src.retry(ctx, func() error {
		return s.store.Put(ctx, key, io.NewSectionReader(s.spool, 0, written.Size), remote.Object{Size: written.Size})
	})
}

func (s storeOutput) Close() error { return errors.Join(s.store.Close(), s.spool.Close()) }

type deviceOutput struct{ *device }

func (deviceOutput) check(context.Context, string, *digest) (bool, error) { return false, nil }

func (s deviceOutput) put(ctx context.Context, _ string, render func(io.Writer) error) error {
	// A write that is given up goes on reading its bytes.
	return render(writerFunc(func(p []byte) (int, error) { return len(p), s.write(ctx, bytes.Clone(p)) }))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// A tempFile is gone once closed, and but for Windows after a crash too.
type tempFile struct{ *os.File }

func (src source) tempFile() (tempFile, error) {
	file, err := os.CreateTemp(src.opts.Settings.String("FEED_TEMPDIR"), "skitter-feed-*")
	if err != nil {
		return tempFile{}, Refusef("FEED_TEMPDIR: %w", err)
	}
	if runtime.GOOS != "windows" {
		err = os.Remove(file.Name())
	}
	return tempFile{file}, err
}

func (t tempFile) Close() error {
	err := t.File.Close()
	if runtime.GOOS == "windows" {
		err = errors.Join(err, os.Remove(t.Name()))
	}
	return err
}
