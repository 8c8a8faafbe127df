//go:build !unix

package worker

import "os/exec"

// Detach does nothing where there are no process groups.
func Detach(*exec.Cmd) {}
