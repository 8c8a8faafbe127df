// Package project reads a project and, if it is in Go, builds it. A project is a folder
// with skitter.yaml, which holds its settings, and spiders/, which holds its spiders as
// rule files or in Go.
//
// The package writes only inside the project's .skitter folder, except that a build may
// raise the requirements in go.mod and go.sum. It caches nothing, so an edit to the folder
// is seen at once. One broken rule file never hides the other spiders.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The names that make up a project.
const (
	SettingsFile = "skitter.yaml"
	SpidersDir   = "spiders"
	DataDir      = ".skitter"
)

// ErrNone is the cause of a failure to find or open a project.
var ErrNone = errors.New("not in a project")

// A Project is a project's folder. Each of its methods reads it anew.
type Project struct {
	Dir string // absolute
	// Locator, if not nil, confines the files that a rule file names: see rules.ParseWith.
	// It is given Dir, and the rule file's path from there.
	Locator func(dir, rulePath string) func(name string) (string, error)
}

// Open returns the project whose folder is dir.
func Open(dir string) (*Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(absolute, SettingsFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s has no %s", ErrNone, dir, SettingsFile)
	} else if err != nil {
		return nil, err
	}
	return &Project{Dir: absolute}, nil
}

// Find returns the project that dir is in, at any depth.
func Find(dir string) (*Project, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, SettingsFile)); err == nil && !info.IsDir() {
			p := &Project{Dir: dir}
			if dir != start && isForeign(dir, info) {
				return nil, fmt.Errorf("%s is another user's, in a folder that anyone may write to; to use that project, run skitter in %s", p.Path(SettingsFile), dir)
			}
			return p, nil
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%w: there is no %s here or in a folder above; make one with skitter startproject NAME", ErrNone, SettingsFile)
		}
	}
}

// Name returns the name of the project's folder.
func (p *Project) Name() string { return filepath.Base(p.Dir) }

// Path returns the path of something in the project. From inside the project it is
// relative to the working folder, so that messages stay short.
func (p *Project) Path(names ...string) string {
	path := filepath.Join(p.Dir, filepath.Join(names...))
	here, err := os.Getwd()
	if inside, relErr := filepath.Rel(p.Dir, here); err != nil || relErr != nil || !filepath.IsLocal(inside) {
		return path
	}
	// Behind a symbolic link, ".." leads elsewhere than it seems to.
	up, _ := filepath.Rel(here, p.Dir)
	seen, _ := os.Stat(up)
	if meant, _ := os.Stat(p.Dir); !os.SameFile(seen, meant) {
		return path
	}
	relative, _ := filepath.Rel(here, path)
	return relative
}

// Data returns the absolute path of a folder inside [DataDir], and makes it. What
// is kept there is private, and git ignores it.
func (p *Project) Data(names ...string) (string, error) {
	dir := filepath.Join(p.Dir, DataDir, filepath.Join(names...))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	ignore := filepath.Join(p.Dir, DataDir, ".gitignore")
	if _, err := os.Stat(ignore); err == nil {
		return dir, nil
	}
	return dir, os.WriteFile(ignore, []byte("*\n"), 0o666)
}
