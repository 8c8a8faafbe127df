package download

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func (x *exchange) readFile() (*Response, error) {
	path, err := filePath(x.URL)
	if err != nil {
		return nil, err
	}
	// Looking first avoids opening a pipe, which could block for ever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, &Error{Kind: KindFile, Err: err}
	}
	if !info.Mode().IsRegular() {
		return nil, errorf(KindFile, "%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, &Error{Kind: KindFile, Err: err}
	}
	defer file.Close()
	// The table's "charset=utf-8" would outrank what the file itself declares.
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
	return x.answerLocally(mediaType, io.LimitReader(file, info.Size()), info.Size())
}

func filePath(url string) (string, error) {
	if i := strings.IndexAny(url, "?#"); i >= 0 {
		url = url[:i]
	}
	escaped, ok := strings.CutPrefix(url, "file:///")
	path := "/" + string(percentDecode(escaped))
	// On Windows, a second slash would name another machine's share.
	if !ok || len(path) > 1 && os.IsPathSeparator(path[1]) {
		return "", errorf(KindFile, "a file URL must hold an absolute path and no host, as in file:///home/me/page.html")
	}
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.FromSlash(path), nil
}

// readData follows the Fetch standard's data: URL processor.
func (x *exchange) readData() (*Response, error) {
	url, _, _ := strings.Cut(strings.TrimPrefix(x.URL, "data:"), "#")
	mediaType, escaped, ok := strings.Cut(url, ",")
	if !ok {
		return nil, errorf(KindInvalid, "the data URL has no comma before its content")
	}
	body := percentDecode(escaped)
	mediaType = trimSpace(mediaType)
	if i := strings.LastIndexByte(mediaType, ';'); i >= 0 && strings.EqualFold(trimSpace(mediaType[i+1:]), "base64") {
		mediaType = mediaType[:i]
		digits := bytes.TrimRight(bytes.Join(bytes.Fields(body), nil), "=")
		var err error
		if body, err = base64.RawStdEncoding.AppendDecode(nil, digits); err != nil {
			return nil, errorf(KindInvalid, "the data URL's content is not base64: %w", err)
		}
	}
	if strings.HasPrefix(mediaType, ";") {
		mediaType = "text/plain" + mediaType
	}
	if !strings.Contains(mediaType, "/") {
		mediaType = "text/plain;charset=US-ASCII"
	}
	return x.answerLocally(mediaType, bytes.NewReader(body), int64(len(body)))
}

func (x *exchange) answerLocally(mediaType string, body io.Reader, length int64) (*Response, error) {
	resp := &Response{Status: http.StatusOK, Header: http.Header{}, Latency: time.Since(x.start)}
	if mediaType != "" {
		resp.Header.Set("Content-Type", mediaType)
	}
	if !x.hasBody(resp.Status) {
		body, length = http.NoBody, 0
	}
	return resp, x.receive(resp, body, length)
}

// percentDecode keeps a percent sign that starts no escape, which net/url refuses.
func percentDecode(s string) []byte {
	in := []byte(s)
	out := make([]byte, 0, len(in))
	for i := 0; i < len(in); i++ {
		if in[i] == '%' && i+2 < len(in) {
			if decoded, err := hex.AppendDecode(out, in[i+1:i+3]); err == nil {
				out, i = decoded, i+2
				continue
			}
		}
		out = append(out, in[i])
	}
	return out
}
