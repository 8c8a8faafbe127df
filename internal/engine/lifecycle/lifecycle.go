// Package lifecycle holds whether one crawl is going, paused or closing, and why.
//
// Any goroutine may change that at any time. The first reason for closing and the first
// error of each kind are the ones that stand, and a crawl that is closing never reopens.
package lifecycle

import (
	"context"
	"sync"

	"github.com/skitter/skitter/internal/job"
)

// A Queue is where pages start.
type Queue interface {
	SetPaused(paused bool)
	// Stop hands out no more requests.
	Stop()
}

// A State is one crawl's. It is safe for concurrent use.
type State struct {
	queue Queue

	closing, interrupted context.Context
	close, interrupt     context.CancelFunc

	mu              sync.Mutex
	status          Status
	paused, lagging bool
	abandon         func() // or nil
}

// A Status says why a crawl is closing. Its Reason is empty until it is.
type Status struct {
	Reason                   string
	SpiderError, SystemError error
}

// New returns the state of a crawl that is going, and stops queue when that changes.
func New(queue Queue) *State {
	s := &State{queue: queue}
	s.closing, s.close = context.WithCancel(context.Background())
	s.interrupted, s.interrupt = context.WithCancel(context.Background())
	return s
}

// Closing ends when no more pages are to start.
func (s *State) Closing() context.Context { return s.closing }

// Interrupted ends when the user wants the crawl to stop soon, so that long waits should give up.
func (s *State) Interrupted() context.Context { return s.interrupted }

// OnAbort has Abort call abandon before it returns, so that no page commits after an abort
// that it caused. The result undoes this.
func (s *State) OnAbort(abandon func()) (stop func()) {
	set := func(f func()) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.abandon = f
	}
	set(abandon)
	return func() { set(nil) }
}

// IsClosing reports whether Closing has ended.
func (s *State) IsClosing() bool { return s.closing.Err() != nil }

// Close lets the pages in progress finish, and starts no others. spiderError may be nil.
func (s *State) Close(reason string, spiderError error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason == "" {
		reason = job.ReasonCancelled
	}
	if s.status.Reason == "" {
		s.status.Reason = reason
	}
	if s.status.SpiderError == nil {
		s.status.SpiderError = spiderError
	}
	if IsInterruption(reason) {
		s.interrupt()
	}
	s.queue.Stop()
	s.close()
}

// Interrupt ends Interrupted, without closing the crawl.
func (s *State) Interrupt() { s.interrupt() }

// Abort ends the crawl at once for a system error.
func (s *State) Abort(err error) {
	s.Close(job.ReasonSystemError, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status.SystemError == nil {
		s.status.SystemError = err
	}
	if s.abandon != nil {
		s.abandon()
	}
}

// Status returns why the crawl is closing, so far.
func (s *State) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Ending returns the status as that of a run which has stopped.
func (s Status) Ending() job.Ending {
	ending := job.Ending{Status: job.Stopped, Reason: s.Reason}
	if s.SpiderError != nil {
		ending.Error = s.SpiderError.Error()
	}
	return ending
}

// SetPaused starts no page while the user wants none.
func (s *State) SetPaused(paused bool) { s.hold(&s.paused, paused) }

// SetLagging starts no page while a feed is too far behind.
func (s *State) SetLagging(lagging bool) { s.hold(&s.lagging, lagging) }

func (s *State) hold(cause *bool, on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if *cause != on {
		*cause = on
		s.queue.SetPaused(s.paused || s.lagging)
	}
}

// TakesPages reports whether a page could start now.
func (s *State) TakesPages() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.paused && !s.lagging && s.status.Reason == ""
}

// IsInterruption reports whether a reason for closing came from outside the crawl.
func IsInterruption(reason string) bool {
	return reason == job.ReasonCancelled || reason == job.ReasonShutdown
}
