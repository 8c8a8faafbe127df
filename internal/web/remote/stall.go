package remote

import (
	"net"
	"time"
)

const stallTimeout = time.Minute

// FailOnStall makes a connection to a store fail once nothing has moved on it for a
// minute. A transfer may take any time, so it has no other limit.
func FailOnStall(conn net.Conn) net.Conn { return stallingConn{conn} }

// Each call renews both deadlines, since the read of an answer waits all through an upload.
type stallingConn struct{ net.Conn }

func (c stallingConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c stallingConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
