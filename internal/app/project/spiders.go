package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/rules"
)

const maxRuleFiles = 10_000

// A Spider is one of a project's, whether or not it can run.
type Spider struct {
	Name  string
	File  string      // of a rule spider
	Rules *rules.File // nil for a Go spider, and for a file that is broken
	New   func() skitter.Spider
	Err   error // why it cannot run
}

// Spiders are sorted by name.
type Spiders []Spider

// IsRuleFile reports whether path has the name of a rule file.
func IsRuleFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// Spiders returns the spiders of the rule files anywhere under spiders/, and the compiled
// ones. A broken file gives a spider with an Err. If p is nil, there are no files.
func (p *Project) Spiders(compiled ...func() skitter.Spider) (Spiders, error) {
	files, err := p.RuleFiles()
	if err != nil {
		return nil, err
	}
	var all Spiders
	for _, file := range files {
		all = append(all, p.loadSpider(file))
	}
	for _, build := range compiled {
		all = append(all, Spider{Name: build().Name(), New: build})
	}
	slices.SortStableFunc(all, func(a, b Spider) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if a, b := &all[i-1], &all[i]; a.Name == b.Name {
			clash := fmt.Errorf("two spiders are named %q, in %s and in %s; rename one", a.Name, cmp.Or(a.File, "Go"), cmp.Or(b.File, "Go"))
			a.Err, b.Err = cmp.Or(a.Err, clash), cmp.Or(b.Err, clash)
		}
	}
	return all, nil
}

// RuleFiles returns the paths of the rule files. As with Go, testdata and names
// that begin with a dot or an underscore are passed over.
func (p *Project) RuleFiles() (files []string, err error) {
	if p == nil {
		return nil, nil
	}
	root := p.Path(SpidersDir)
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || path == ".":
			return err
		case strings.IndexAny(entry.Name(), "._") == 0 || entry.Name() == "testdata":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && IsRuleFile(path):
			files = append(files, filepath.Join(root, path))
			if len(files) > maxRuleFiles {
				return fmt.Errorf("a project may have up to %d rule files", maxRuleFiles)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	return files, nil
}

// LoadSpider returns the spider of one rule file.
func LoadSpider(path string) Spider {
	file, err := rules.Load(path)
	return spiderOf(path, file, err)
}

func (p *Project) loadSpider(path string) Spider {
	if p.Locator == nil {
		return LoadSpider(path)
	}
	rulePath, relErr := filepath.Rel(p.Path(), path)
	data, err := yamltree.ReadFile(path)
	if err = cmp.Or(err, relErr); err != nil {
		return spiderOf(path, nil, err)
	}
	file, err := rules.ParseWith(path, data, p.Locator(p.Dir, filepath.ToSlash(rulePath)))
	return spiderOf(path, file, err)
}

func spiderOf(path string, file *rules.File, err error) Spider {
	if err != nil {
		return Spider{Name: intendedName(path), File: path, Err: err}
	}
	return Spider{Name: file.Name(), File: path, Rules: file, New: file.Spider}
}

// intendedName is what a broken file calls its spider, or else the file's own name.
func intendedName(path string) string {
	data, _ := yamltree.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "name:") {
			continue
		}
		if root, err := yamltree.Parse(path, []byte(line)); err == nil && len(root.Pairs) == 1 && root.Pairs[0].Value.Text != "" {
			return root.Pairs[0].Value.Text
		}
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// Names returns each name once.
func (all Spiders) Names() (names []string) {
	for _, s := range all {
		names = append(names, s.Name)
	}
	return slices.Compact(names)
}

// Named returns the spider of that name, with its Err. If there is none, the error
// suggests the nearest name.
func (all Spiders) Named(name string) (Spider, error) {
	if i := slices.IndexFunc(all, func(s Spider) bool { return s.Name == name }); i >= 0 {
		return all[i], all[i].Err
	}
	if len(all) == 0 {
		return Spider{}, fmt.Errorf("no spider %q; the project has none yet, and skitter genspider NAME URL makes one", name)
	}
	return Spider{}, fmt.Errorf("no spider %q%s", name, cmp.Or(suggest.Hint(name, all.Names()), "; skitter list shows the names"))
}
