package doctest

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/demo"
	"github.com/skitter/skitter/internal/testenv"
	"github.com/skitter/skitter/rules"
	"github.com/skitter/skitter/settings"
)

var (
	hasPages     = regexp.MustCompile(`(?m)^pages:`)
	hasName      = regexp.MustCompile(`(?m)^name:`)
	hasSettings  = regexp.MustCompile(`^(#.*\n)*[A-Z][A-Z0-9_]+:`)
	topLevelKeys = regexp.MustCompile(`(?m)^([A-Z][A-Z0-9_]+):`)
	hosts        = regexp.MustCompile(`\w://([^/\s'"]+)`)
	setFlags     = regexp.MustCompile(`-s '?([A-Z][A-Z0-9_]+)=`)
	commands     = regexp.MustCompile(`(?m)^\s*skitter((?: [a-z]+\b)+)([^#|\n]*)`)
	longFlags    = regexp.MustCompile(` (--[a-z-]+)`)
	links        = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	data         = []string{"", "text", "json", "jsonl", "csv", "xml", "html"}
)

func TestExamples(t *testing.T) {
	for _, p := range pages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			shop := httptest.NewServer(demo.Handler(200))
			defer shop.Close()
			f := folder{t: t, dir: t.TempDir(), shop: strings.TrimPrefix(shop.URL, "http://")}
			f.save("shop.yaml", string(demo.Rules))
			for _, b := range p.blocks {
				if problem := f.check(b); problem != "" {
					t.Errorf("%s:%d: %s", filepath.Base(p.path), b.line, problem)
				}
			}
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range links.FindAllStringSubmatch(p.prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(p.path), link[1])); err != nil {
				t.Errorf("%s: %v", filepath.Base(p.path), err)
			}
		}
	}
}

// A folder is where one page's examples run.
type folder struct {
	t         *testing.T
	dir, shop string
}

func (f folder) check(b block) (problem string) {
	if b.file != "" {
		f.save(b.file, b.text)
	}
	switch {
	case b.testedBy != "" && !testExists(b.testedBy):
		return "there is no test " + b.testedBy
	case b.language == "yaml" && hasPages.MatchString(b.text) && hasName.MatchString(b.text):
		if _, err := rules.Parse("example.yaml", []byte(b.text)); err != nil {
			return err.Error()
		}
	case b.language == "yaml" && hasSettings.MatchString(b.text):
		path := f.save(".example.yaml", b.text)
		if err := settings.New().SetFile(path, settings.Project); err != nil {
			return err.Error()
		}
		return f.checkSettings(topLevelKeys, b.text)
	case b.testedBy != "":
		return f.checkCommands(b.text) + f.checkSettings(setFlags, b.text)
	case b.language == "sh":
		for _, host := range hosts.FindAllStringSubmatch(b.text, -1) {
			if host[1] != demo.Address {
				return "an example that is run may not name the host " + host[1]
			}
		}
		_, problem = f.run(b.text)
	case b.file == "" && !slices.Contains(data, b.language) && !isExcerpt(b.text):
		return "this is not an excerpt from a test or from examples/"
	}
	return problem
}

func (f folder) save(name, text string) (path string) {
	path = filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, demo.Address, f.shop)), 0o666); err != nil {
		f.t.Fatal(err)
	}
	return path
}

func (f folder) run(script string) (output, problem string) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		testenv.Missing(f.t, "bash")
	}
	bin := filepath.Dir(testenv.Binary(f.t))
	ctx, cancel := context.WithTimeout(f.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, bash, "-ec", strings.ReplaceAll(script, demo.Address, f.shop))
	cmd.Dir, cmd.WaitDelay = f.dir, time.Second
	cmd.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", err.Error() + "\n" + string(out)
	}
	return string(out), ""
}

func (f folder) checkSettings(names *regexp.Regexp, text string) (problem string) {
	var all []string
	for _, name := range names.FindAllStringSubmatch(text, -1) {
		all = append(all, name[1])
	}
	if all != nil {
		_, problem = f.run("skitter settings " + strings.Join(all, " "))
	}
	return problem
}

func (f folder) checkCommands(script string) string {
	for _, command := range commands.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
		help, problem := f.run("skitter" + command[1] + " --help")
		if problem != "" {
			return problem
		}
		for _, flag := range longFlags.FindAllStringSubmatch(command[2], -1) {
			if !strings.Contains(help, flag[1]+" ") {
				return "skitter" + command[1] + " has no flag " + flag[1]
			}
		}
	}
	return ""
}
