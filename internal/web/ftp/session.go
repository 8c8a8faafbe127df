package ftp

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/jlaffaye/ftp"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/web/remote"
)

const (
	dialTimeout = 15 * time.Second
	// tidyTime is what a session has left after a stall, to remove a partial upload.
	tidyTime = 5 * time.Second
	// implicitPort is where servers speak TLS from the first byte.
	implicitPort = "990"
)

// A session is one login. Its connections close when its context ends.
type session struct {
	*ftp.ServerConn
	cancel context.CancelFunc
}

func (s *store) do(ctx context.Context, key string, call func(*session) error) error {
	c, err := s.login(ctx, key)
	if err != nil {
		return err
	}
	defer c.close()
	return explain(call(c))
}

func (s *store) login(ctx context.Context, key string) (_ *session, err error) {
	if strings.ContainsFunc(key+s.user+s.password, unicode.IsControl) {
		return nil, errkind.Invalid.Errorf("its path or login has a control character, such as a line break")
	}
	c := &session{}
	ctx, c.cancel = context.WithCancel(ctx)
	// Servers want a transfer to resume the TLS session of its login.
	secure := &tls.Config{ServerName: s.host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	wrap := s.secure && s.port == implicitPort
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		var patient net.Conn = sessionConn{remote.FailOnStall(conn), c}
		if wrap {
			patient = tls.Client(patient, secure)
		}
		wrap = s.secure // every later connection is a transfer
		return patient, nil
	})}
	if wrap {
		options = append(options, ftp.DialWithTLS(secure))
	} else if s.secure {
		options = append(options, ftp.DialWithExplicitTLS(secure))
	}
	if c.ServerConn, err = ftp.Dial(net.JoinHostPort(s.host, s.port), options...); err == nil {
		err = c.Login(s.user, s.password)
	}
	if err != nil {
		c.cancel()
		return nil, explain(err)
	}
	return c, nil
}

func (c *session) close() {
	_ = c.Quit() // the work is done, or has failed already
	c.cancel()
}

// A sessionConn ends its session soon after a stall. Otherwise each later command
// would wait as long again for a server that has hung.
type sessionConn struct {
	net.Conn
	session *session
}

func (c sessionConn) Read(p []byte) (int, error)  { return c.watch(c.Conn.Read(p)) }
func (c sessionConn) Write(p []byte) (int, error) { return c.watch(c.Conn.Write(p)) }

func (c sessionConn) watch(n int, err error) (int, error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		time.AfterFunc(tidyTime, c.session.cancel)
	}
	return n, err
}
