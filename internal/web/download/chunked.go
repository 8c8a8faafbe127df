package download

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
)

// overheadPerChunk is how many bytes of framing each chunk may have. Any more count
// against maxHeadSize, as trailers do.
const overheadPerChunk = 128

// chunkedReader undoes chunked framing. It allows bare LFs, blank lines, padded
// sizes and a connection that ends right after the last chunk's size.
type chunkedReader struct {
	in       *bufio.Reader
	left     int64 // of the current chunk
	overhead int
	done     bool
}

func (c *chunkedReader) Read(p []byte) (int, error) {
	if c.left == 0 && !c.done {
		if err := c.nextChunk(); err != nil {
			return 0, err
		}
	}
	if c.done {
		return 0, io.EOF
	}
	n, err := c.in.Read(p[:min(int64(len(p)), c.left)])
	c.left -= int64(n)
	return n, unexpected(err)
}

func (c *chunkedReader) nextChunk() error {
	var line []byte
	for len(line) == 0 {
		var err error
		if line, err = c.readLine(); err != nil {
			return err
		}
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 63)
	if err != nil {
		return errorf(KindProtocol, "the chunked body is malformed: %.20q is not a chunk size", line)
	}
	c.left, c.done = int64(size), size == 0
	c.overhead = max(c.overhead-overheadPerChunk, 0)
	if c.done {
		return c.skipTrailers()
	}
	return nil
}

func (c *chunkedReader) skipTrailers() error {
	for {
		line, err := c.readLine()
		if overLimit, ok := errors.AsType[*Error](err); ok {
			return overLimit
		}
		if len(line) == 0 { // also if the connection ended: the body is whole
			return nil
		}
	}
}

func (c *chunkedReader) readLine() ([]byte, error) {
	line, err := c.in.ReadSlice('\n')
	c.overhead += len(line)
	if c.overhead > maxHeadSize || errors.Is(err, bufio.ErrBufferFull) {
		return nil, errorf(KindTooLarge, "the chunked body's framing is larger than the limit of %d KiB a line or %d KiB in all",
			wireBufferSize>>10, maxHeadSize>>10)
	}
	if err != nil {
		return nil, unexpected(err)
	}
	return bytes.TrimSpace(line), nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
