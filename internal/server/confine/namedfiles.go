package confine

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter/internal/app/project"
)

// NamedFile returns the path in the project of a file that the rule file at rulePath
// names. It reports false for one outside the project, and for the project's settings, rule
// files and program, which may hold credentials that whoever edits a rule must not read.
func NamedFile(rulePath, name string) (string, bool) {
	name = filepath.ToSlash(name)
	inProject := path.Join(path.Dir(rulePath), name)
	_, err := filepath.Localize(inProject)
	// Windows passes over a name's final dots and spaces.
	plain := strings.TrimSuffix(strings.TrimRight(strings.ToLower(inProject), ". "), ".exe")
	ok := err == nil && !path.IsAbs(name) && !strings.ContainsAny(name, `\:~`) && !project.IsRuleFile(plain) && plain != "program" && plain != ""
	return inProject, ok
}

// Locator finds what [NamedFile] allows in dir, the copy of a project, which has no links.
// It is for rules.ParseWith. If dir is "", the project has no files yet.
func Locator(dir, rulePath string) func(name string) (string, error) {
	return func(name string) (string, error) {
		inProject, ok := NamedFile(rulePath, name)
		if !ok || dir == "" {
			return "", fmt.Errorf("on a server, %q must be a script or a table that was deployed with the project; put it beside the rule file, and deploy again", name)
		}
		return filepath.Join(dir, filepath.FromSlash(inProject)), nil
	}
}
