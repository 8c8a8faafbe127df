package doctest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const settingsMark = "<!-- The rest is written by go generate ./crawl -->\n"

func TestSettingsReference(t *testing.T) {
	cmd := exec.Command(testenv.Binary(t), "settings", "--json")
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []struct {
		Name, Help string
		Value      json.RawMessage
		Choices    []string
	}
	if err := json.Unmarshal(output, &all); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(testenv.Root(), "docs", "settings.md")
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	intro, _, _ := strings.Cut(string(got), settingsMark)
	var want strings.Builder
	want.WriteString(intro + settingsMark + "\n| Setting | Default | Meaning |\n|---|---|---|\n")
	cell := strings.NewReplacer("|", `\|`, "<", `\<`)
	for _, s := range all {
		if s.Help == "" {
			t.Errorf("%s has no help", s.Name)
		}
		if len(s.Choices) > 0 {
			s.Help += " One of `" + strings.Join(s.Choices, "`, `") + "`."
		}
		value := "`" + strings.Trim(string(s.Value), `"`) + "`"
		if slices.Contains([]string{"``", "`[]`", "`{}`", "`null`"}, value) {
			value = ""
		}
		fmt.Fprintf(&want, "| `%s` | %s | %s |\n", s.Name, value, cell.Replace(s.Help))
	}
	if *update {
		err = os.WriteFile(path, []byte(want.String()), 0o666)
	} else if string(got) != want.String() {
		t.Error("docs/settings.md is out of date; run go generate ./crawl")
	}
	if err != nil {
		t.Fatal(err)
	}
}
