//go:build unix

package project

import (
	"io/fs"
	"os"
	"syscall"
)

// isForeign reports whether another user could have planted the file in dir, as anyone can
// in /tmp. A project runs code, so such a file is not trusted when it is found in a parent
// folder.
func isForeign(dir string, file fs.FileInfo) bool {
	folder, err := os.Stat(dir)
	owner := int(file.Sys().(*syscall.Stat_t).Uid)
	return err == nil && folder.Mode().Perm()&0o002 != 0 && owner != 0 && owner != os.Getuid()
}

// Become replaces this process by program, and returns only if that fails.
func Become(program string, args []string) (status int, err error) {
	return 0, syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
