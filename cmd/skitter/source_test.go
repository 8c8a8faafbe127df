package main

import (
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/app/sdk"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestAllThatAProjectCanImportIsEmbedded(t *testing.T) {
	files, err := sdk.Files()
	if err != nil {
		t.Fatal(err)
	}
	list := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{join .GoFiles " "}} {{join .EmbedFiles " "}}{{end}}`, "./...")
	list.Dir = testenv.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		for _, name := range words[1:] {
			name = path.Join(".", strings.TrimPrefix(words[0], sdk.Module), name)
			_, embedded := files[name]
			if !embedded && !strings.HasPrefix(name, "examples/") && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
				t.Errorf("%s is not embedded; add it to the source.go of its top folder", name)
			}
		}
	}
}
