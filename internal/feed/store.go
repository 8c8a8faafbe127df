package feed

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/settings"
)

// A Store keeps whole objects, and is safe for concurrent use. A key is a URL's
// path without its first slash. Each call is one attempt; an error that matches
// ErrRefused is not worth another.
type Store interface {
	// Check finds out whether key could be written, and changes nothing there.
	Check(ctx context.Context, key string) error
	// Stat describes an object, or fails with [io/fs.ErrNotExist] or, where the
	// login may only write, [io/fs.ErrPermission].
	Stat(ctx context.Context, key string) (Object, error)
	// Get reads an object, or fails with [io/fs.ErrNotExist].
	Get(ctx context.Context, key string) (io.ReadCloser, error)
	// Put streams content into an object, in bounded memory. Readers see the
	// old object or the new, whole; if content fails, the old stays.
	Put(ctx context.Context, key string, content io.Reader, about Object) error
	Close() error
}

// An Object describes what a store keeps under a key.
type Object struct {
	Size     int64     // for Put, -1 if it is not known
	Modified time.Time // set by the store
	// ContentType and Checksum are kept if the store has a place for them.
	ContentType, Checksum string
}

// A StoreKeeper is a component that writes to a store of its own.
type StoreKeeper interface {
	// CheckStore is called before the job is opened. An error that matches
	// ErrRefused is a configuration error (exit status 2).
	CheckStore(ctx context.Context) error
}

// LocalPath returns the path that uri names on this machine, or "" if it is remote.
func LocalPath(uri string) (string, error) {
	switch schemeOf(uri) {
	case "":
		return uri, nil
	case "file":
		return filePath(uri)
	}
	return "", nil
}

// OpenStore returns the store of a URL such as s3://bucket/images, and its path
// as a prefix for keys: empty, or ending in a slash. s has Settings declared.
func OpenStore(uri string, s *settings.Settings) (store Store, prefix string, err error) {
	keepsFiles := func(scheme string) bool {
		p, _ := schemes.find(scheme)
		return p.store != nil
	}
	scheme := schemeOf(uri)
	if !keepsFiles(scheme) {
		return nil, "", unknownScheme(scheme, slices.DeleteFunc(schemes.names(), func(name string) bool { return !keepsFiles(name) }))
	}
	u, err := parseURL(uri)
	if err != nil {
		return nil, "", err
	}
	prefix = strings.Trim(u.Path, "/")
	if prefix != "" {
		prefix += "/"
	}
	p, _ := schemes.find(scheme)
	store, err = p.store(u, s)
	return store, prefix, err
}
