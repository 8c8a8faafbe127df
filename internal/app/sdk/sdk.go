// Package sdk copies skitter's own source into a Go project. The project then builds
// however skitter was installed, and without downloading skitter.
//
// It writes only the copy's folder and the project's go.mod and go.sum, whose requirements
// it raises but never lowers. A stamp file is written last, so a copy that a crash left
// incomplete is replaced the next time.
package sdk

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Module is skitter's module path.
const Module = "github.com/skitter/skitter"

const stampFile = ".stamp"

// ErrNoSource is the failure of a program that is not [Available].
var ErrNoSource = errors.New("this is a project's own program, which does not carry skitter's source; use the skitter command")

// folders is the module's source, by top folder. Only the skitter command has it.
var folders map[string]fs.FS

// Register gives the package the module's source, by top folder. The skitter command calls it.
func Register(source map[string]fs.FS) { folders = source }

// Available reports whether this program carries the source. The skitter command
// does, and a project's own program does not.
func Available() bool { return folders != nil }

// Files returns the module's files, less its tests, by their slash-separated paths.
func Files() (map[string][]byte, error) {
	if !Available() {
		return nil, ErrNoSource
	}
	files := map[string][]byte{}
	for top, folder := range folders {
		err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
				files[path.Join(top, name)], err = fs.ReadFile(folder, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Provide keeps the source in moduleDir, which is relative to the project, and has
// the project's go.mod and go.sum cover what it needs. It writes nothing if the
// source is there already. Only one process may call it at a time for a project.
func Provide(project, moduleDir string) error {
	dir := filepath.Join(project, moduleDir)
	present, _ := os.ReadFile(filepath.Join(dir, stampFile))
	if !Available() && len(present) > 0 {
		return nil
	}
	files, err := Files()
	if err != nil {
		return err
	}
	stamp := stampOf(files)
	if bytes.Equal(present, stamp) {
		return nil
	}
	// The stamp goes first and comes back last, so what a crash leaves is replaced.
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, stampFile)), os.RemoveAll(dir)); err != nil {
		return err
	}
	for name, text := range files {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, text, 0o666)); err != nil {
			return err
		}
	}
	if err := errors.Join(require(project, files["go.mod"]), addSums(project, files["go.sum"])); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, stampFile), stamp, 0o666)
}

func stampOf(files map[string][]byte) []byte {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintln(hash, name, len(files[name]))
		hash.Write(files[name])
	}
	return fmt.Appendf(nil, "%x\n", hash.Sum(nil))
}
