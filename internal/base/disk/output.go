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

// CheckOutput fails if [WriteOutput] could not write path, so that a command can say so
// before it does any work. An empty path and "-", for standard output, always pass.
//
// If extensions are given, path must have one of them. Then a flag that lacks its value
// cannot take the spider's file instead, and overwrite it.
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
