package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// endWithTests keeps a server from outliving tests that time out or are killed.
func endWithTests(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

const nobody = 65534

// unprivileged is for a program that refuses to run as root. It is given dir.
func unprivileged(cmd *exec.Cmd, dir string) *exec.Cmd {
	if cmd.Dir = dir; os.Getuid() == 0 && os.Chown(dir, nobody, nobody) == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}
