package surface

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

func run(t *testing.T, args ...string) string {
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(args, err)
	}
	return string(output)
}

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+) `)
	listedFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)( \S)?`)
)

func section(help, title string) string {
	_, text, _ := strings.Cut(help, "\n"+title+":\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

// commandLines describes a command and those below it.
func commandLines(t *testing.T, command string) []string {
	help := run(t, append(strings.Fields(command)[1:], "--help")...)
	lines := []string{"command " + command}
	for _, flag := range listedFlag.FindAllStringSubmatch(section(help, "Flags"), -1) {
		for _, name := range flag[1:3] {
			if name == "" || flag[2] == "--help" {
				continue
			}
			if flag[3] != "" {
				name += " VALUE"
			}
			lines = append(lines, "command "+command+" "+name)
		}
	}
	for _, below := range listedCommand.FindAllStringSubmatch(section(help, "Available Commands"), -1) {
		lines = append(lines, commandLines(t, command+" "+below[1])...)
	}
	return lines
}

func settingLines(t *testing.T) (lines []string) {
	var all []struct {
		Name    string
		Value   any
		Choices []string
	}
	if err := json.Unmarshal([]byte(run(t, "settings", "--json")), &all); err != nil {
		t.Fatal(err)
	}
	for _, setting := range all {
		lines = append(lines, "setting "+setting.Name+" "+reflect.TypeOf(setting.Value).Kind().String())
		for _, choice := range setting.Choices {
			lines = append(lines, fmt.Sprintf("setting %s=%s", setting.Name, choice))
		}
	}
	return lines
}
