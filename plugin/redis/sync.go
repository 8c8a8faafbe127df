package redis

import (
	"errors"
	"sync"
	"time"
)

// Feeds read only items that are durable. If the server lost an item that a feed had
// taken, its page would be crawled again and its id given to another item. The feed would
// then repeat the first item and skip the second.

const syncPause = 50 * time.Millisecond

// A syncState is what one sync of a run remembers for the next.
type syncState struct {
	sync.Mutex
	witness *witness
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

func (s *store) syncAll() {
	for {
		select {
		case <-s.failed:
			return
		case <-s.unsynced:
		}
		if s.sync(false) != nil {
			return
		}
		time.Sleep(syncPause)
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

// sync makes the run's present state durable. With force it does so even if nothing has
// been committed since the last time, for the sake of other writes.
func (s *store) sync(force bool) error {
	s.syncState.Lock()
	defer s.syncState.Unlock()
	for {
		if s.subject().Worker != "" {
			if err := s.do(&op{}); err != nil {
				return err
			}
		}
		isDurable, err := s.syncOnce(force)
		if err != nil {
			s.fail(err)
		}
		if isDurable || err != nil {
			return err
		}
	}
}

// syncOnce reports false if the server has lost writes, which the next exchange repairs.
func (s *store) syncOnce(force bool) (isDurable bool, err error) {
	s.mu.Lock()
	in := markInput{subject: subject{s.info.Job, s.info.Number, s.worker}, Number: s.exchanges, Witness: s.syncState.witness, NewJob: newName()}
	durable, sent, unmoved := s.onDurable, len(s.sent), s.durableVersion >= s.last.Run.Version
	s.mu.Unlock()
	if unmoved && len(durable) == 0 && !force {
		return true, nil
	}
	var out markReply
	result, err := s.runDurably(markScript, []string{s.prefix + "job"}, []string{encode(in)})
	if err == nil {
		err = decodeReply(result, &out)
	}
	if err != nil || out.Gone == lostWrites {
		return false, err
	} else if out.Gone != "" {
		return false, s.gone(out.Gone)
	}
	if len(s.options.Feeds) > 0 {
		s.syncState.witness = out.Witness
	}
	s.mu.Lock()
	if s.worker != in.Worker {
		s.mu.Unlock()
		return false, nil
	}
	s.durableVersion, s.readable, s.onDurable, s.sent = out.Run.Version, out.Run.LastItem, s.onDurable[len(durable):], s.sent[sent:]
	s.mu.Unlock()
	if s.listener.Synced != nil {
		s.listener.Synced()
	}
	for _, announce := range durable {
		announce()
	}
	return true, nil
}
