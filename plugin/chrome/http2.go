package chrome

import (
	"bytes"
	"net"
	"net/http"
	"slices"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Chrome's settings.
const (
	tableSize        = 64 << 10
	streamWindow     = 6 << 20
	connectionWindow = 15<<20 - 65535 // beyond the initial one
	headerListSize   = 256 << 10
)

const (
	frameHeaderSize  = 9
	maxFragment      = 16<<10 - 5 // every server takes frames of 16 KiB, and the priority needs five bytes
	initialTableSize = 4096
)

func (profile) HTTP2(secured net.Conn, config *http.HTTP2Config) net.Conn {
	config.MaxDecoderHeaderTableSize, config.MaxReceiveBufferPerStream, config.MaxReceiveBufferPerConnection = tableSize, streamWindow, connectionWindow
	c := &rewriter{Conn: secured, decoder: hpack.NewDecoder(initialTableSize, nil)}
	c.framer, c.encoder = http2.NewFramer(&c.out, nil), hpack.NewEncoder(&c.encoded)
	return c
}

// A rewriter changes the frames that net/http writes, which has no option for the order of
// settings or header fields. Streams and flow control stay with net/http, which also
// serialises the calls of Write.
type rewriter struct {
	net.Conn
	in       []byte // not yet a whole frame
	out      bytes.Buffer
	framer   *http2.Framer
	prefaced bool

	// These hold a request's headers, from its HEADERS frame to its last CONTINUATION.
	block     []byte
	endStream bool

	decoder *hpack.Decoder
	encoder *hpack.Encoder
	encoded bytes.Buffer
}

func (c *rewriter) Write(p []byte) (int, error) {
	c.in = append(c.in, p...)
	rest := c.in
	if !c.prefaced && len(rest) >= len(http2.ClientPreface) {
		c.out.WriteString(http2.ClientPreface)
		rest, c.prefaced = rest[len(http2.ClientPreface):], true
	}
	for c.prefaced && len(rest) >= frameHeaderSize {
		header, _ := http2.ReadFrameHeader(bytes.NewReader(rest)) // it has its nine bytes
		size := frameHeaderSize + int(header.Length)
		if len(rest) < size {
			break
		}
		if err := c.rewrite(header, rest[:size]); err != nil {
			return 0, err
		}
		rest = rest[size:]
	}
	c.in = append(c.in[:0], rest...)
	if _, err := c.out.WriteTo(c.Conn); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *rewriter) rewrite(header http2.FrameHeader, frame []byte) error {
	switch {
	case header.Type == http2.FrameSettings && !header.Flags.Has(http2.FlagSettingsAck):
		return c.framer.WriteSettings(
			http2.Setting{ID: http2.SettingHeaderTableSize, Val: tableSize}, http2.Setting{ID: http2.SettingEnablePush, Val: 0},
			http2.Setting{ID: http2.SettingInitialWindowSize, Val: streamWindow}, http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: headerListSize})
	case header.Type == http2.FrameHeaders: // net/http gives it no padding and no priority
		c.block, c.endStream = c.block[:0], header.Flags.Has(http2.FlagHeadersEndStream)
	case header.Type != http2.FrameContinuation:
		c.out.Write(frame)
		return nil
	}
	c.block = append(c.block, frame[frameHeaderSize:]...)
	if !header.Flags.Has(http2.FlagHeadersEndHeaders) {
		return nil
	}
	return c.writeHeaders(header.StreamID)
}

func (c *rewriter) writeHeaders(stream uint32) error {
	// A block that begins by resizing the table (RFC 7541, 6.3) shows that the server has asked
	// for a smaller one. An empty table suits any such size.
	if len(c.block) > 0 && c.block[0]&0xe0 == 0x20 {
		c.encoder.SetMaxDynamicTableSize(0)
	}
	fields, err := c.decoder.DecodeFull(c.block)
	if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(fields, func(f hpack.HeaderField) bool { return f.Name == name })
	}
	if has("sec-fetch-dest") && !has("priority") {
		fields = append(fields, hpack.HeaderField{Name: "priority", Value: "u=0, i"})
	}
	slices.SortStableFunc(fields, func(a, b hpack.HeaderField) int { return compareNames(a.Name, b.Name) })
	c.encoded.Reset()
	for _, field := range fields {
		_ = c.encoder.WriteField(field) // to a buffer
	}
	err = c.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: stream, BlockFragment: c.encoded.Next(maxFragment), EndHeaders: c.encoded.Len() == 0, EndStream: c.endStream,
		Priority: http2.PriorityParam{Exclusive: true, Weight: 255},
	})
	for err == nil && c.encoded.Len() > 0 {
		fragment := c.encoded.Next(maxFragment)
		err = c.framer.WriteContinuation(stream, c.encoded.Len() == 0, fragment)
	}
	return err
}
