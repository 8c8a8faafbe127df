//go:build !unix

package download

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"
)

// seemsAlive reports whether an idle socket is still open and silent. Finding
// out takes a millisecond here, which is spent only on a request that could not
// be sent again.
func seemsAlive(socket net.Conn, repeatable bool) bool {
	if repeatable {
		return true
	}
	if socket.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return false
	}
	_, err := socket.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded) && socket.SetReadDeadline(time.Time{}) == nil
}

func isRefused(err error) bool {
	const wsaeConnRefused = syscall.Errno(10061)
	return errors.Is(err, wsaeConnRefused)
}
