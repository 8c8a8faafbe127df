package chromium

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// attach hands over the pipes. In a group of its own, the browser is spared a
// Ctrl-C, so that the pages in flight can finish.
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

// isOwn is true of all that lies in the user's own temporary folder.
func isOwn(os.FileInfo) bool { return true }
