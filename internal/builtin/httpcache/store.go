package httpcache

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/skitter/skitter"
)

// formatVersion covers the keys, the folders and the entries.
const formatVersion = 1

// A store is one spider's folder, with a file for each entry. Files are moved into
// place whole, so several crawls may share it. They are not synced: what a power
// cut spoils fails its checksum, and is downloaded again.
type store struct {
	dir      string
	compress bool
}

func newStore(dir, spider string, compress bool) *store {
	return &store{dir: filepath.Join(dir, strings.ReplaceAll(url.QueryEscape(spider), "..", "%2E%2E")), compress: compress}
}

func (s *store) versionPath() string { return filepath.Join(s.dir, "version") }

func (s *store) check(mustExist bool) error {
	text, err := os.ReadFile(s.versionPath())
	switch {
	case errors.Is(err, fs.ErrNotExist) && mustExist:
		return fmt.Errorf("there is no cache in %s to replay; run once without HTTPCACHE_IGNORE_MISSING", s.dir)
	case errors.Is(err, fs.ErrNotExist), err == nil && len(text) == 0:
		return nil
	case err != nil:
		return fmt.Errorf("HTTPCACHE_DIR: %w", err)
	}
	if version, err := strconv.Atoi(string(bytes.TrimSpace(text))); err != nil || version > formatVersion {
		return fmt.Errorf("the cache in %s has format %.20q, and this skitter reads up to %d; upgrade, or delete the folder",
			s.dir, bytes.TrimSpace(text), formatVersion)
	}
	return nil
}

func (s *store) create() error {
	return replace(s.versionPath(), func(w io.Writer) error {
		_, err := fmt.Fprintln(w, formatVersion)
		return err
	})
}

func (s *store) path(key skitter.Fingerprint) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(s.dir, name[:2], name)
}

func (s *store) read(key skitter.Fingerprint) (*entry, error) {
	data, err := os.ReadFile(s.path(key))
	if err != nil {
		return nil, err
	}
	e, err := unpack(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path(key), err)
	}
	return e, nil
}

func unpack(data []byte) (*entry, error) {
	if bytes.HasPrefix(data, []byte("{")) {
		return decodeEntry(data)
	}
	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if data, err = io.ReadAll(packed); err != nil {
		return nil, err
	}
	return decodeEntry(data)
}

func (s *store) write(key skitter.Fingerprint, e *entry) error {
	return replace(s.path(key), func(w io.Writer) error {
		if !s.compress {
			return e.encode(w)
		}
		packed := gzip.NewWriter(w)
		return errors.Join(e.encode(packed), packed.Close())
	})
}

func (s *store) remove(key skitter.Fingerprint) error {
	if err := os.Remove(s.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// markChanged notes the time in a file of its own, since a URL's entries cannot be listed.
func (s *store) markChanged(key skitter.Fingerprint) error {
	return replace(s.path(key), func(w io.Writer) error {
		_, err := io.WriteString(w, time.Now().UTC().Format(time.RFC3339Nano))
		return err
	})
}

// changedSince reports whether markChanged was called after since. If the mark cannot be
// read, it assumes so.
func (s *store) changedSince(key skitter.Fingerprint, since time.Time) bool {
	text, err := os.ReadFile(s.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	changed, err := time.Parse(time.RFC3339Nano, string(text))
	return err != nil || !changed.Before(since)
}

// replace writes a file whole, readable only by its owner, since pages and cookies may be
// private.
func replace(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error is the one to tell
	}
	return err
}
