package project

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// nameMethod finds a Go spider's name even in a file that does not parse.
var nameMethod = regexp.MustCompile(`\) Name\(\) string \{\s*return "([^"\\]+)"`)

// Sources returns each spider's file by the spider's name, without building anything. A Go
// spider is found only if it is in spiders/ or the project's folder, and its Name method
// returns a string literal.
func (p *Project) Sources() (map[string]string, error) {
	sources := map[string]string{}
	for _, dir := range []string{p.Path(), p.Path(SpidersDir)} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				text, _ := os.ReadFile(filepath.Join(dir, name))
				for _, found := range nameMethod.FindAllSubmatch(text, -1) {
					sources[string(found[1])] = filepath.Join(dir, name)
				}
			}
		}
	}
	spiders, err := p.Spiders()
	for _, spider := range spiders {
		sources[spider.Name] = spider.File
	}
	return sources, err
}
