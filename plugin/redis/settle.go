package redis

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"
)

// A server answers before its disk and its replicas have a write. If it then lost an
// item that a feed had taken, the page would be done again and the item's id given to
// another, and the feed would repeat the one and skip the other. So feeds read only
// what has settled: what every replica has, and the append-only file.

const (
	settlePause = 50 * time.Millisecond
	// syncTime is the most that appendfsync everysec leaves unsynced.
	syncTime = 2 * time.Second
	// replicaGrace is how long a replica that has gone is waited for. It may have been
	// promoted, and this server not yet told.
	replicaGrace = 20 * time.Second
	waitTime     = "500" // milliseconds, for WAIT and WAITAOF
)

// A settler is what one settling remembers for the next.
type settler struct {
	sync.Mutex
	witness *witness

	server   string // the replication id that the rest is about
	replicas int
	seenAt   time.Time // when there were last that many
	always   bool      // it syncs before it answers
}

type witness struct {
	ID     int64  `json:"id"`
	Digest string `json:"digest"`
}

type markInput struct {
	subject
	Number  int64    `json:"number"`
	Witness *witness `json:"witness,omitempty"`
	NewJob  string   `json:"new_job"`
}

type markReply struct {
	reply
	Witness *witness `json:"witness"`
}

func (s *store) settleAll() {
	for {
		select {
		case <-s.failed:
			return
		case <-s.unsettled:
		}
		if s.sync(false) != nil {
			return
		}
		time.Sleep(settlePause)
	}
}

// Sync implements [job.Store]. Once the fleet is closing, it also brings in its stats.
func (s *store) Sync() error {
	if standing := s.Standing(); standing.Drained || standing.Stop != nil {
		if err := errors.Join(s.pushStats(), s.pullStats()); err != nil {
			s.fail(err)
		}
	}
	return s.sync(false)
}

// sync settles the run as it now is. With force it does so even if no commit has come
// since the last time, for the sake of other writes.
func (s *store) sync(force bool) error {
	s.settler.Lock()
	defer s.settler.Unlock()
	for {
		if s.subject().Worker != "" {
			if err := s.do(&op{}); err != nil {
				return err
			}
		}
		settled, err := s.settle(force)
		if err != nil {
			s.fail(err)
		}
		if settled || err != nil {
			return err
		}
	}
}

// settle reports false if the server has lost writes, which the next exchange mends.
func (s *store) settle(force bool) (settled bool, err error) {
	s.mu.Lock()
	in := markInput{subject: subject{s.info.Job, s.info.Number, s.worker}, Number: s.exchanges, Witness: s.settler.witness, NewJob: newName()}
	durable, sent, unmoved := s.durable, len(s.sent), s.settled >= s.last.Run.Version
	s.mu.Unlock()
	if unmoved && len(durable) == 0 && !force {
		return true, nil
	}
	var out markReply
	err = s.try(func(ctx context.Context, client valkey.Client) error {
		return client.Dedicated(func(c valkey.DedicatedClient) error {
			out = markReply{}
			text, err := c.Do(ctx, c.B().Eval().Script(markScript.text).Numkeys(1).Key(s.prefix+"job").Arg(encode(in)).Build()).ToString()
			if err != nil {
				return err
			}
			if err := decode(text, &out); err != nil || out.Gone != "" {
				return err
			}
			return s.settler.await(ctx, c)
		})
	})
	if err != nil || out.Gone == lostWrites {
		return false, err
	} else if out.Gone != "" {
		return false, s.gone(out.Gone)
	}
	if len(s.options.Feeds) > 0 {
		s.settler.witness = out.Witness
	}
	s.mu.Lock()
	if s.worker != in.Worker {
		s.mu.Unlock()
		return false, nil
	}
	s.settled, s.readable, s.durable, s.sent = out.Run.Version, out.Run.LastItem, s.durable[len(durable):], s.sent[sent:]
	s.mu.Unlock()
	if s.listener.Synced != nil {
		s.listener.Synced()
	}
	for _, announce := range durable {
		announce()
	}
	return true, nil
}

var replicationID = regexp.MustCompile(`master_replid:\w+`)

// await waits until the connection's last write has settled, as far as the server's
// setup and the login's rights allow.
func (t *settler) await(ctx context.Context, c valkey.DedicatedClient) error {
	began := time.Now()
	info, err := c.Do(ctx, c.B().Info().Section("replication", "persistence").Build()).ToString()
	if err != nil && isOutage(err) {
		return err
	}
	if server := replicationID.FindString(info); server != t.server {
		config, _ := c.Do(ctx, c.B().ConfigGet().Parameter("appendfsync").Build()).AsStrMap() // hosted servers may not tell
		t.server, t.replicas, t.always = server, 0, config["appendfsync"] == "always"
	}
	if online := strings.Count(info, "state=online"); online >= t.replicas || time.Since(t.seenAt) > replicaGrace {
		t.replicas, t.seenAt = online, began
	}
	if t.replicas > 0 {
		acks, err := c.Do(ctx, c.B().Arbitrary("WAIT").Args(number(int64(t.replicas)), waitTime).Build()).AsInt64()
		if err != nil {
			return err
		} else if acks < int64(t.replicas) {
			return errUnsettled
		}
	}
	if t.always || !strings.Contains(info, "aof_enabled:1") {
		return nil
	}
	// Before Redis 7.2 there is no asking the file, only waiting for it.
	if synced, err := c.Do(ctx, c.B().Arbitrary("WAITAOF").Args("1", "0", number(syncTime.Milliseconds())).Build()).AsIntSlice(); err != nil || synced[0] == 0 {
		time.Sleep(syncTime - time.Since(began))
	}
	return c.Do(ctx, c.B().Ping().Build()).Error() // it is the same server still
}

var errUnsettled = errors.New("a replica is behind or gone")
