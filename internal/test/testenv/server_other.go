//go:build !linux

package testenv

import "os/exec"

func endWithTests(*exec.Cmd) {}

func unprivileged(cmd *exec.Cmd, _ string) *exec.Cmd { return cmd }
