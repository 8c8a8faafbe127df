// Package desktop opens files in the user's own editor and browser. It runs the programs
// that the environment names, and never lets a shell parse a file's path.
package desktop

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Edit opens path in the user's editor, and waits for that to end.
func Edit(path string) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), map[string]string{"windows": "notepad"}[runtime.GOOS], "vi")
	if err := run(editor, path); err != nil {
		return fmt.Errorf("the editor %q failed on %s (%w); set EDITOR to another", editor, path, err)
	}
	return nil
}

// Browse opens path in the user's browser.
func Browse(path string) error {
	browser := cmp.Or(os.Getenv("BROWSER"), map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS], "xdg-open")
	if err := run(browser, path); err != nil {
		return fmt.Errorf("the browser %q failed (%w); open %s yourself, or set BROWSER", browser, err, path)
	}
	return nil
}

// run gives path to a command that may have flags, such as "code --wait". The path
// never passes through a shell's parser.
func run(command, path string) error {
	cmd := exec.Command("sh", "-c", command+` "$@"`, "sh", path)
	if _, err := exec.LookPath(command); err == nil {
		cmd = exec.Command(command, path)
	} else if words := strings.Fields(command); runtime.GOOS == "windows" && len(words) > 0 {
		cmd = exec.Command(words[0], append(words[1:], path)...)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
