package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckOutput refuses, before any work, a user's file that [WriteOutput] could not write at
// its end. If extensions are given it must have one, so that a flag which lacks its value
// cannot take a spider's file for it. No path, and "-" for standard output, are fine.
func CheckOutput(path string, extensions ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name one, or - for standard output", path)
	}
	if len(extensions) > 0 && !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("will not write %s; name a file that ends in %s, or - for standard output", path, strings.Join(extensions, " or "))
	}
	if err := CheckCreatable(path); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteOutput replaces a user's file, and makes its folder as a feed would.
func WriteOutput(path string, write func(io.Writer) error) error {
	if err := MkdirAll(OS{}, filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return Replace(OS{}, path, 0o666, write)
}

// CheckCreatable finds out whether path could be made. It makes and removes a
// file in the nearest folder that exists: no other test is true on every file
// system.
func CheckCreatable(path string) error {
	dir := filepath.Dir(path)
	for {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".skitter-*")
	if err != nil {
		return &fs.PathError{Op: "create a file in", Path: dir, Err: errors.Unwrap(err)}
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
