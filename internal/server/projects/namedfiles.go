package projects

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/server/confine"
	"github.com/skitter/skitter/rules"
)

// namedPatterns returns patterns for the scripts and tables that the rule files among
// files name, from the top of the project. A file that cannot be read or that a server
// would refuse is left for the loading of its spider to report.
func namedPatterns(files map[string]source) (patterns []string) {
	for name, open := range files {
		if !isRulePath(name) {
			continue
		}
		r, err := open()
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(r, maxRuleFile))
		_ = r.Close()
		for _, pattern := range rules.NamedFiles(data) {
			if inProject, ok := confine.NamedFile(name, pattern); ok {
				patterns = append(patterns, inProject)
			}
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well-formed
		return matches
	})
}

// addMatches adds the project's files that match the patterns to paths, by their names in a version.
func addMatches(paths map[string]string, p *project.Project, patterns []string) {
	dir := os.DirFS(p.Dir)
	for _, pattern := range patterns {
		names, _ := fs.Glob(dir, pattern) // the patterns are well-formed
		for _, name := range names {
			_, allowed := confine.NamedFile("", name)
			if info, err := fs.Stat(dir, name); err == nil && info.Mode().IsRegular() && allowed && isPlainPath(name) {
				paths[name] = p.Path(filepath.FromSlash(name))
			}
		}
	}
}

// storedFiles returns every file of a stored version.
func storedFiles(dir string) (map[string]source, error) {
	paths := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths[name] = filepath.Join(dir, filepath.FromSlash(name))
		}
		return err
	})
	return sources(paths), err
}
