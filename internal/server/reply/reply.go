// Package reply is the HTTP side of the server's handlers: JSON in and out, and the
// status for each kind of error. Only handlers import it; the code behind them returns
// errors of package errkind.
package reply

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/skitter/skitter/internal/base/errkind"
)

// MaxBody bounds the body of any request but an upload.
const MaxBody = 2 << 20

var statusOfKind = map[errkind.Kind]int{
	errkind.Invalid:  http.StatusBadRequest,
	errkind.NotFound: http.StatusNotFound,
	errkind.Gone:     http.StatusGone,
	errkind.Conflict: http.StatusConflict,
	errkind.TooLarge: http.StatusRequestEntityTooLarge,
	errkind.Busy:     http.StatusTooManyRequests,
	errkind.Upstream: http.StatusBadGateway,
	errkind.Timeout:  http.StatusGatewayTimeout,
}

type statusError struct {
	status int
	error
}

// Refuse returns an error for a failure that only HTTP has, such as a wrong method.
func Refuse(status int, format string, args ...any) error {
	return &statusError{status, fmt.Errorf(format, args...)}
}

// Explain returns the status and the message for err.
func Explain(err error) (status int, message string) {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("this request's body may have up to %d MiB", large.Limit>>20)
	}
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.status, err.Error()
	}
	return cmp.Or(statusOfKind[errkind.Of(err)], http.StatusInternalServerError), err.Error()
}

// JSON answers with value.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // only a caller that has left makes it fail
}

// Error answers with err, in a shape that Scrapyd's and ScrapyRT's clients read too.
func Error(w http.ResponseWriter, err error) {
	status, message := Explain(err)
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "5")
	}
	JSON(w, status, struct {
		Status  string `json:"status"`
		Message string `json:"message"`
		Code    int    `json:"code"`
	}{"error", message, status})
}

// Decode reads a request's JSON into the struct at into, and refuses unknown keys.
func Decode(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if errors.Is(err, io.EOF) {
		err = errors.New("it is empty")
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its own text names Go's types
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], "it"), wrong.Value)
	} else if err == nil {
		err = atEnd(decoder)
	}
	if err != nil {
		return errkind.Invalid.Errorf("Invalid JSON in %s body: %w", r.Method, err)
	}
	return nil
}

// atEnd does not use More, which is false too at a stray bracket or a failed read.
func atEnd(decoder *json.Decoder) error {
	_, err := decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil
	} else if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || err == nil {
		return errors.New("there is more after the first value")
	}
	return err
}

// A Handler answers, or returns an error before it has written anything.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		Error(w, err)
	}
}
