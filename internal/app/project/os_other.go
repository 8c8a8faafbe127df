//go:build !unix

package project

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
)

func isForeign(string, fs.FileInfo) bool { return false }

// Become runs program in place of this process, and returns its exit status.
func Become(program string, args []string) (status int, err error) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console tells the program too
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
