// Package scaffold writes new projects and spiders from templates. It replaces no existing
// file unless it is forced to, and it quotes names and URLs for the language that it
// writes them in.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"golang.org/x/mod/module"

	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/app/sdk"
)

//go:embed templates
var templateFiles embed.FS

// validName is compiled on demand, as it would slow the start of every command.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\pL[\pL\pM\pN_.-]{0,63}$`) })

func checkName(what, name string) error {
	if !validName().MatchString(name) {
		return fmt.Errorf("%q cannot name a %s; begin with a letter, and use up to 64 letters, digits, _, - and dots", name, what)
	}
	return nil
}

// A Project is one to be made.
type Project struct {
	Name string
	Go   bool
}

// Write makes the project in dir, and returns the paths of its files. Unless forced,
// it writes nothing if any of them exists.
func (p Project) Write(dir string, force bool) ([]string, error) {
	if err := checkName("project", p.Name); err != nil {
		return nil, err
	}
	names := []string{project.SettingsFile}
	if p.Go {
		if err := module.CheckImportPath("example.com/" + p.Name); err != nil {
			return nil, fmt.Errorf("%q cannot name a Go module; use ASCII letters, digits and -", p.Name)
		}
		if !sdk.Available() {
			return nil, sdk.ErrNoSource
		}
		names = append(names, "go.mod", "main.go", project.SpidersDir+"/spiders.go")
	}
	files := map[string][]byte{}
	for _, name := range names {
		text, err := render("project-"+filepath.Base(name), p)
		if err != nil {
			return nil, err
		}
		files[filepath.Join(dir, name)] = text
	}
	err := write(files, force)
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, project.SpidersDir), 0o777)
	}
	if err == nil && p.Go {
		err = provideModule(dir)
	}
	return slices.Sorted(maps.Keys(files)), err
}

// provideModule lets go and editors work on the project before skitter has built it.
func provideModule(dir string) error {
	p, err := project.Open(dir)
	if err != nil {
		return err
	}
	if _, err := p.Data(); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, project.ModuleDir)); err != nil { // so that the new go.mod is completed
		return err
	}
	return sdk.Provide(dir, project.ModuleDir)
}

func render(name string, data any) ([]byte, error) {
	templates, err := template.New("").Funcs(template.FuncMap{
		"skitter":   func() string { return sdk.Module },
		"moduleDir": func() string { return project.ModuleDir },
		"yaml":      yamlString,
	}).ParseFS(templateFiles, "templates/*")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		return nil, err
	}
	if strings.HasSuffix(name, ".go") {
		return format.Source(text.Bytes())
	}
	return text.Bytes(), nil
}

// yamlString quotes text for a rule file, in which ${ would begin an argument.
func yamlString(text string) string {
	if validName().MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return fmt.Sprintf("%q", strings.ReplaceAll(text, "${", "$${"))
}

func write(files map[string][]byte, force bool) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if _, err := os.Lstat(path); err == nil && !force {
			return fmt.Errorf("%s exists already; add --force to replace it", path)
		}
	}
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, text, 0o666)); err != nil {
			return err
		}
	}
	return nil
}
