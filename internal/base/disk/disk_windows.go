package disk

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// Lock takes a byte far past any file's end, since Windows keeps readers out
// of a locked range.
func (f osFile) Lock() error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return os.NewSyscallError("LockFileEx", err)
}

// Windows offers no way to sync a folder.
func syncDir(string) error { return nil }
