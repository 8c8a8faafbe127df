package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckOutput refuses, before any work, a user's file that [Replace] could not write at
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
	probe, err := os.CreateTemp(filepath.Dir(path), ".skitter-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
