package kafka

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// A compressor compresses batches until a broker refuses one. Some hosted brokers,
// such as Azure Event Hubs, take only gzip, or no compression at all.
type compressor struct {
	codec   kgo.Compressor // nil for none
	refused atomic.Bool
}

func newCompressor(name string) (*compressor, error) {
	codec, ok := codecs[strings.ToLower(cmp.Or(name, "snappy"))]
	if !ok {
		return nil, fmt.Errorf("compression is none, gzip, snappy, lz4 or zstd, not %q", name)
	}
	chosen, err := kgo.DefaultCompressor(codec)
	return &compressor{codec: chosen}, err
}

// Compress implements [kgo.Compressor].
func (c *compressor) Compress(dst *bytes.Buffer, src []byte, flags ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	if c.codec == nil || c.refused.Load() {
		return src, kgo.CodecNone
	}
	return c.codec.Compress(dst, src, flags...)
}

// isOn reports whether the next batch may be compressed.
func (c *compressor) isOn() bool { return c.codec != nil && !c.refused.Load() }

func isCodecRefusal(err error) bool {
	return errors.Is(err, kerr.UnsupportedCompressionType) || errors.Is(err, kerr.UnsupportedForMessageFormat)
}
