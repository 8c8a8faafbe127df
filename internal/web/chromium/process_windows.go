package chromium

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// attach hands over the pipes. It puts the browser in its own process group, so that
// Ctrl-C does not reach it and the pages in progress can finish.
func attach(cmd *exec.Cmd, commands, answers *os.File) error {
	handles := []syscall.Handle{syscall.Handle(commands.Fd()), syscall.Handle(answers.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]))
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, AdditionalInheritedHandles: handles}
	return nil
}

func kill(p *os.Process) { _ = p.Kill() }

// isOwn is always true on Windows, where each user has their own temporary folder.
func isOwn(os.FileInfo) bool { return true }
