package download

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	maxHeadSize = 256 << 10 // all the header bytes of a response, including any 1xx responses before it
	maxInterim  = 100       // 1xx responses
	maxPreamble = 8         // stray bytes before the status line
)

// head is a status line and its header fields.
type head struct {
	status int
	http10 bool
	header http.Header
}

func (h *head) protocol() string {
	if h.http10 {
		return "HTTP/1.0"
	}
	return "HTTP/1.1"
}

func (h *head) keepsAlive() bool {
	connection := h.header["Connection"]
	return !hasToken(connection, "close") && (!h.http10 || hasToken(connection, "keep-alive"))
}

func hasToken(values []string, token string) bool {
	return httpguts.HeaderValuesContainsToken(values, token)
}

func headTooLarge() *Error {
	return errorf(KindTooLarge, "the response's headers are larger than the limit of %d KiB", maxHeadSize>>10)
}

// readHead reads the head of the final response. On an error, the status is 0
// unless some status line was read.
func (w *wire) readHead() (head, error) {
	var h head
	budget := maxHeadSize
	for range maxInterim + 1 {
		if err := skipPreamble(w.in); err != nil {
			return h, err
		}
		raw, err := readBlock(w.in, w.scratch, budget)
		if err != nil {
			return h, err
		}
		budget -= len(raw)
		line, fields, _ := strings.Cut(string(raw), "\n")
		if err := h.parseStatus(line); err != nil {
			return h, err
		}
		if h.status >= http.StatusOK || h.status == http.StatusSwitchingProtocols {
			h.header = parseFields(fields)
			return h, nil
		}
	}
	return h, errorf(KindProtocol, "the server sent more than %d interim (1xx) responses", maxInterim)
}

// skipPreamble moves to the "HTTP" that opens a status line. It gives up early,
// so that another protocol's greeting is not waited on.
func skipPreamble(in *bufio.Reader) error {
	for range maxPreamble + 1 {
		start, err := in.Peek(len("HTTP"))
		if err != nil {
			return err
		}
		if bytes.EqualFold(start, []byte("HTTP")) {
			return nil
		}
		_, _ = in.Discard(1) // cannot fail after Peek
	}
	return errorf(KindProtocol, "the server's answer is not HTTP; check the URL's scheme and port")
}

// readBlock appends lines to b, up to and including the first empty one.
func readBlock(in *bufio.Reader, b []byte, limit int) ([]byte, error) {
	for lineStart := 0; ; {
		part, err := in.ReadSlice('\n')
		if len(b)+len(part) > limit {
			return nil, headTooLarge()
		}
		b = append(b, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case err != nil:
			return nil, err
		}
		if line := b[lineStart:]; len(line) == 1 || len(line) == 2 && line[0] == '\r' {
			return b, nil
		}
		lineStart = len(b)
	}
}

// parseStatus reads a line that starts with "HTTP". As in a browser, an unknown
// version means 1.0 and a missing status means 200.
func (h *head) parseStatus(line string) error {
	version, rest := line, ""
	if i := strings.IndexAny(line, " \t\r"); i >= 0 {
		version, rest = line[:i], strings.TrimLeft(line[i:], " \t")
	}
	number, ok := strings.CutPrefix(version[len("HTTP"):], "/")
	h.http10 = !ok || number < "1.1"
	digits := 0
	for digits < len(rest) && '0' <= rest[digits] && rest[digits] <= '9' {
		digits++
	}
	if digits == 0 {
		h.status = http.StatusOK
		return nil
	}
	if digits != 3 || rest[0] == '0' {
		return errorf(KindProtocol, "the response's status %.20s is not between 100 and 999", rest[:digits])
	}
	h.status, _ = strconv.Atoi(rest[:digits])
	return nil
}

var (
	unfolder = strings.NewReplacer("\r\n ", " ", "\r\n\t", " ", "\n ", " ", "\n\t", " ")
	// Line endings are removed because a value may be sent back, as a cookie is.
	breakRemover = strings.NewReplacer("\r", " ", "\x00", " ")
)

// parseFields reads header lines, skipping those that are not "name: value".
// Values keep their bytes, whatever the encoding, and are slices of fields.
func parseFields(fields string) http.Header {
	if strings.Contains(fields, "\n ") || strings.Contains(fields, "\n\t") {
		fields = unfolder.Replace(fields)
	}
	expected := min(strings.Count(fields, "\n")-1, 64)
	header := make(http.Header, expected)
	values := make([]string, 0, max(expected, 0))
	for line := range strings.Lines(fields) {
		name, value, ok := strings.Cut(line, ":")
		name = trimSpace(name)
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			continue
		}
		name, value = http.CanonicalHeaderKey(name), trimSpace(value)
		if strings.IndexByte(value, '\r') >= 0 || strings.IndexByte(value, 0) >= 0 {
			value = breakRemover.Replace(value)
		}
		if earlier := header[name]; earlier != nil {
			header[name] = append(earlier, value)
			continue
		}
		values = append(values, value)
		header[name] = values[len(values)-1 : len(values) : len(values)]
	}
	return header
}

// trimSpace trims ASCII white space only, unlike strings.TrimSpace.
func trimSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// contentLength returns the declared length, or -1 if there is no usable one.
// Repeats of one length are merged; different lengths are an error.
func contentLength(h http.Header) (int64, error) {
	length, count := int64(-1), 0
	for _, value := range h["Content-Length"] {
		for item := range strings.SplitSeq(value, ",") {
			count++
			n, err := strconv.ParseUint(trimSpace(item), 10, 63)
			if err != nil {
				continue
			}
			if length >= 0 && int64(n) != length {
				return -1, errorf(KindProtocol, "the response declares two lengths, %d and %d", length, n)
			}
			length = int64(n)
		}
	}
	if count > 1 && length >= 0 {
		h.Set("Content-Length", strconv.FormatInt(length, 10))
	}
	return length, nil
}
