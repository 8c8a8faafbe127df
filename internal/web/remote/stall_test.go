package remote_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skitter/skitter/internal/web/remote"
)

func TestAStoreMayBeSlowButNotStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		conn := remote.FailOnStall(ours)
		defer conn.Close()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		go func() {
			for range 10 {
				time.Sleep(30 * time.Second)
				_, _ = conn.Write([]byte("part"))
			}
		}()
		began := time.Now()
		_, err := conn.Read(make([]byte, 1))
		if waited := time.Since(began); !errors.Is(err, os.ErrDeadlineExceeded) || waited != 6*time.Minute {
			t.Errorf("after an upload of 5 minutes and no answer, got %v at %v", err, waited)
		}
	})
}
