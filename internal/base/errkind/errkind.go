// Package errkind says what kind of failure an operation met, so that each front end
// can answer in its own terms: an HTTP status, or an exit status.
//
// An error without a kind is the system's fault. The package knows no protocol.
package errkind

import (
	"errors"
	"fmt"
)

// A Kind is a class of errors, and a target for [errors.Is]. The zero Kind is that of an
// error without one.
type Kind int

// The kinds.
const (
	Invalid  Kind = iota + 1 // the request is wrong in itself
	NotFound                 // it names something that does not exist
	Gone                     // it names something that exists no longer
	Conflict                 // it does not fit the present state
	TooLarge                 // it passes a limit of size
	Busy                     // it may succeed if it is repeated later
	Upstream                 // the site that was crawled failed
	Timeout                  // the work did not end in time
)

type kindError struct {
	kind Kind
	error
}

func (e *kindError) Unwrap() error        { return e.error }
func (e *kindError) Is(target error) bool { return target == e.kind }

func (k Kind) Error() string { return fmt.Sprint("error of kind ", int(k)) }

// Errorf is [fmt.Errorf] for an error of kind k.
func (k Kind) Errorf(format string, args ...any) error { return k.Wrap(fmt.Errorf(format, args...)) }

// Wrap gives err the kind k. It returns nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &kindError{k, err}
}

// Of returns the outermost kind in err's chain.
func Of(err error) Kind {
	if e, ok := errors.AsType[*kindError](err); ok {
		return e.kind
	}
	return 0
}
