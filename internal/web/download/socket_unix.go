//go:build unix

package download

import (
	"errors"
	"net"
	"syscall"
)

// seemsAlive reports whether an idle socket is still open and silent. No
// goroutine watches idle connections, so this is where their end is noticed.
func seemsAlive(socket net.Conn, _ bool) bool {
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}
	var readErr error
	err = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, readErr = syscall.Read(int(fd), b[:])
	})
	return err == nil && errors.Is(readErr, syscall.EAGAIN)
}

func isRefused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }
