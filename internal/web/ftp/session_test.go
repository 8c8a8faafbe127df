package ftp

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skitter/skitter/internal/web/remote"
)

func TestAStallEndsTheSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, move := range []func(net.Conn, []byte) (int, error){net.Conn.Read, net.Conn.Write} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			ours, _ := net.Pipe()
			began := time.Now()
			_, err := move(sessionConn{remote.FailOnStall(ours), &session{cancel: cancel}}, make([]byte, 1))
			if <-ctx.Done(); time.Since(began) != time.Minute+tidyTime {
				t.Errorf("got %v, and it ended after %v", err, time.Since(began))
			}
		}
	})
}
