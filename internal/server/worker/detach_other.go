//go:build !unix

package worker

import (
	"context"
	"os/exec"
)

func detach(*exec.Cmd) {}

// RunAlone runs cmd. Here a lock cannot be handed down to it.
func RunAlone(_ context.Context, cmd *exec.Cmd, _ string) error { return cmd.Run() }
