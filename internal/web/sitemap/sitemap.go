// Package sitemap reads sitemaps as sites really serve them: XML url sets and indexes,
// plain lists of URLs, and RSS or Atom feeds, gzipped or not.
//
// It downloads nothing. It unpacks a body as it reads, within a size limit, and reports
// one that is cut short.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/skitter/skitter/internal/web/charset"
)

// An Entry is one page or further sitemap. Its URLs are as written, so the
// caller resolves them against the sitemap's own.
type Entry struct {
	Loc        string
	LastMod    time.Time // zero if absent or illegible; UTC if it names no zone
	Alternates []string  // the page in other languages
	ChangeFreq string    // in lower case
	Priority   float64   // from 0 to 1; the protocol's default, 0.5, if absent
	IsSitemap  bool
}

var (
	// ErrNotSitemap is wrapped by the error for a body in none of the formats.
	ErrNotSitemap = errors.New("not a sitemap")
	// ErrTooLarge is wrapped by the error for a sitemap over its size limit.
	ErrTooLarge = errors.New("sitemap too large")

	errStopped = errors.New("the caller wants no more entries")
)

const (
	defaultPriority = 0.5
	// maxGzipLayers allows for a .gz file that a server and then a proxy compress again.
	maxGzipLayers = 3
	sniffLength   = 4096
)

// Parse yields the entries of body in order, unpacking it as it goes. It may
// unpack to maxSize bytes; zero means no limit.
//
// An error comes last, if at all. The entries before it are whole and good: a
// sitemap that is cut off or too large yields what it can, then says so.
func Parse(body []byte, maxSize int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := read(body, maxSize, func(e Entry) error {
			if !yield(e, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Entry{}, err)
		}
	}
}

// IsLarge reports whether body looks like a sitemap of thousands of entries. It goes by
// the size and the first bytes.
func IsLarge(body []byte) bool {
	const large, largePacked = 128 << 10, 8 << 10
	if len(body) <= largePacked || len(body) <= large && !bytes.HasPrefix(body, gzipMagic) {
		return false
	}
	source, err := unpack(bytes.NewReader(body), 0)
	if err != nil {
		return false
	}
	start := strings.TrimLeft(string(peek(source)), "\uFEFF \t\r\n")
	return strings.Contains(start, "<urlset") || strings.Contains(start, ":urlset") || isWebURL(start)
}

var gzipMagic = []byte{0x1F, 0x8B}

func read(body []byte, maxSize int64, emit func(Entry) error) error {
	source, err := unpack(bytes.NewReader(body), maxSize)
	if err != nil {
		return err
	}
	if enc, _ := charset.Declared(peek(source), "application/xml"); enc != nil {
		source = bufio.NewReaderSize(enc.NewDecoder().Reader(source), sniffLength)
	}
	start := strings.TrimLeft(string(peek(source)), "\uFEFF \t\r\n")
	if isWebURL(start) || start != "" && !strings.Contains(start, "<") {
		return readText(source, emit)
	}
	return readXML(source, emit)
}

// peek returns the start of source. It ignores an error, which the read that reaches it
// gets again.
func peek(source *bufio.Reader) []byte {
	start, _ := source.Peek(sniffLength)
	return start
}

// unpack recognises gzip by its magic bytes, since names and Content-Types are often
// wrong.
func unpack(packed io.Reader, maxSize int64) (*bufio.Reader, error) {
	for range maxGzipLayers + 1 {
		source := bufio.NewReaderSize(&layer{source: packed, limit: maxSize}, sniffLength)
		if !bytes.HasPrefix(peek(source), gzipMagic) {
			return source, nil
		}
		var err error
		if packed, err = gzip.NewReader(source); err != nil {
			return nil, fmt.Errorf("unpacking the sitemap: %w", err)
		}
	}
	return nil, fmt.Errorf("%w: it is gzipped over %d times", ErrNotSitemap, maxGzipLayers)
}

// A layer reads the body at one stage of unpacking, up to the size limit.
type layer struct {
	source      io.Reader
	read, limit int64
	err         error
}

func (l *layer) Read(p []byte) (n int, _ error) {
	if l.err != nil {
		return 0, l.err
	}
	n, l.err = l.source.Read(p)
	l.read += int64(n)
	switch {
	case l.limit > 0 && l.read > l.limit:
		n -= int(l.read - l.limit)
		l.err = fmt.Errorf("%w: over %d bytes unpacked", ErrTooLarge, l.limit)
	case errors.Is(l.err, gzip.ErrHeader): // only stray bytes follow the whole data
		l.err = io.EOF
	}
	return n, l.err
}

// readText yields the lines that are URLs.
func readText(source io.Reader, emit func(Entry) error) error {
	lines := bufio.NewScanner(source)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
			return end + 1, data[:end], nil
		}
		if atEOF && len(data) > 0 && lines.Err() == nil { // half a URL is no entry
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	found := false
	for lines.Scan() {
		if loc := strings.Trim(lines.Text(), "\uFEFF \t"); isWebURL(loc) {
			found = true
			if err := emit(Entry{Loc: loc, Priority: defaultPriority}); err != nil {
				return err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w: it is text with a line over %d bytes", ErrNotSitemap, bufio.MaxScanTokenSize)
	case err != nil:
		return fmt.Errorf("reading the sitemap: %w", err)
	case !found:
		return fmt.Errorf("%w: it is not XML, and no line starts with http:// or https://", ErrNotSitemap)
	}
	return nil
}

func isWebURL(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}
