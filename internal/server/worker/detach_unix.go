//go:build unix

package worker

import (
	"os/exec"
	"syscall"
)

// Detach keeps a terminal's Ctrl-C from cmd, so that the server alone says when it stops.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
