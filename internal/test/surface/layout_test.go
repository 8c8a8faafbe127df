package surface

import (
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

var quotedName = regexp.MustCompile("`([a-z/]+)`")

// layoutRows returns the row of each package in the table. A bare name lies beside the one before it.
func layoutRows(t *testing.T) map[string]int {
	_, table, _ := strings.Cut(string(read(t, "docs/architecture.md")), "| Package | Job |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n") {
		dir := ""
		for _, quoted := range quotedName.FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			name := quoted[1]
			if !strings.Contains(name, "/") {
				name = path.Join(dir, name)
			}
			rows[name], dir = row, path.Dir(name)
		}
	}
	return rows
}

func TestImportsPointDownTheTable(t *testing.T) {
	const module = "github.com/skitter/skitter"
	rows := layoutRows(t)
	rowOf := func(pkg string) int {
		if pkg == module {
			return rows["skitter"]
		}
		for name := strings.TrimPrefix(pkg, module+"/"); name != "."; name = path.Dir(name) {
			if row, listed := rows[name]; listed {
				return row
			}
		}
		t.Fatalf("the table has no row for %s", pkg)
		return 0
	}
	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/skitter")
	list.Dir = testenv.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, module) && rowOf(imported) < rowOf(names[0]) {
				t.Errorf("%s imports %s, which is above it", names[0], imported)
			}
		}
	}
}
