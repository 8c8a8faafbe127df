package redis

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
)

// A server answers before its disk and its replicas have a write. The write has
// settled once every replica has it, and the append-only file.

const (
	// syncTime is the most that appendfsync everysec leaves unsynced.
	syncTime = 2 * time.Second
	// replicaGrace is how long a replica that has gone is waited for. It may have been
	// promoted, and this server not yet told.
	replicaGrace = 20 * time.Second
	replicaWait  = "500" // milliseconds, for one WAIT
	slowSettling = 5 * time.Second
)

// durability is what is known of how a server keeps its writes.
type durability struct {
	server   string // the replication id that the rest is about
	replicas int
	seenAt   time.Time // when there were last that many
	always   bool      // it syncs before it answers
}

// runSettled runs a script, again if need be, until what it wrote has settled. A nil
// reply is not waited for. Calls must come one at a time.
func (c *conn) runSettled(s lua, keys, args []string) (result valkey.ValkeyResult, err error) {
	for warnAt, settled := time.Now().Add(slowSettling), false; ; {
		err = c.try(func(ctx context.Context, client valkey.Client) error {
			return client.Dedicated(func(own valkey.DedicatedClient) (err error) { // WAIT is about one connection's writes
				result = own.Do(ctx, own.B().Eval().Script(s.text).Numkeys(int64(len(keys))).Key(keys...).Arg(args...).Build())
				if settled = valkey.IsValkeyNil(result.Error()); settled {
					return nil
				} else if result.Error() != nil {
					return result.Error()
				}
				settled, err = c.durability.await(ctx, own)
				return err
			})
		})
		if err != nil || settled {
			return result, err
		}
		if c.logger != nil && time.Now().After(warnAt) {
			warnAt = time.Now().Add(warnEvery)
			c.logger.Warn("a replica of Redis is behind or gone; feeds and start messages wait for it", "server", c.shown)
		}
	}
}

var replicationID = regexp.MustCompile(`master_replid:\w+`)

// await reports whether the connection's last write has settled, as far as the
// server's setup and the login's rights can tell.
func (d *durability) await(ctx context.Context, c valkey.DedicatedClient) (settled bool, err error) {
	began := time.Now()
	info, err := c.Do(ctx, c.B().Info().Section("replication", "persistence").Build()).ToString()
	if err != nil && isOutage(err) {
		return false, err
	}
	if server := replicationID.FindString(info); server != d.server {
		config, _ := c.Do(ctx, c.B().ConfigGet().Parameter("appendfsync").Build()).AsStrMap() // hosted servers may not tell
		d.server, d.replicas, d.always = server, 0, config["appendfsync"] == "always"
	}
	if online := strings.Count(info, "state=online"); online >= d.replicas || time.Since(d.seenAt) > replicaGrace {
		d.replicas, d.seenAt = online, began
	}
	if d.replicas > 0 {
		acks, err := c.Do(ctx, c.B().Arbitrary("WAIT").Args(number(int64(d.replicas)), replicaWait).Build()).AsInt64()
		if err != nil || acks < int64(d.replicas) {
			return false, err
		}
	}
	if d.always || !strings.Contains(info, "aof_enabled:1") {
		return true, nil
	}
	// Before Redis 7.2 there is no asking the file, only waiting for it.
	if synced, err := c.Do(ctx, c.B().Arbitrary("WAITAOF").Args("1", "0", number(syncTime.Milliseconds())).Build()).AsIntSlice(); err != nil || synced[0] == 0 {
		time.Sleep(syncTime - time.Since(began))
	}
	return true, c.Do(ctx, c.B().Ping().Build()).Error() // it is the same server still
}
