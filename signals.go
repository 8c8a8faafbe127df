package skitter

import (
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// Signals delivers events to handlers by the event's type; any type of your own
// is a signal too. Handlers run on the sender's goroutine, in the order of their
// connection, so they may run concurrently and should be quick.
type Signals struct {
	parent *Signals
	logger *slog.Logger

	mu       sync.Mutex // for writers: senders read a copy that never changes
	handlers atomic.Pointer[handlerTable]
}

type handlerTable map[reflect.Type][]*handler

type handler struct {
	call any // func(S), for the S that it is filed under
}

// NewSignals returns a set of signals that logs its handlers' panics. If parent is not
// nil, each signal goes to parent's handlers after this set's own.
func NewSignals(parent *Signals, logger *slog.Logger) *Signals {
	s := &Signals{parent: parent, logger: logger}
	s.handlers.Store(&handlerTable{})
	return s
}

// Connect registers handle for each signal of type S. Calling disconnect removes it.
func Connect[S any](s *Signals, handle func(S)) (disconnect func()) {
	h := &handler{call: handle}
	s.edit(reflect.TypeFor[S](), func(handlers []*handler) []*handler { return append(handlers, h) })
	return func() {
		s.edit(reflect.TypeFor[S](), func(handlers []*handler) []*handler {
			return slices.DeleteFunc(handlers, func(other *handler) bool { return other == h })
		})
	}
}

// Connected reports whether S has a handler, for signals that are costly to make.
func Connected[S any](s *Signals) bool {
	for ; s != nil; s = s.parent {
		if len((*s.handlers.Load())[reflect.TypeFor[S]()]) > 0 {
			return true
		}
	}
	return false
}

// Send calls the handlers of S. One that panics is logged, and the rest still run.
func Send[S any](s *Signals, signal S) {
	for set := s; set != nil; set = set.parent {
		for _, h := range (*set.handlers.Load())[reflect.TypeFor[S]()] {
			err := Protect(func() error {
				h.call.(func(S))(signal)
				return nil
			})
			if panicked, ok := errors.AsType[*PanicError](err); ok {
				s.logger.Error("signal handler panicked", "signal", reflect.TypeFor[S]().String(),
					"error", err, "stack", string(panicked.Stack))
			}
		}
	}
}

func (s *Signals) edit(signal reflect.Type, change func([]*handler) []*handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	table := maps.Clone(*s.handlers.Load())
	table[signal] = change(slices.Clone(table[signal]))
	s.handlers.Store(&table)
}
