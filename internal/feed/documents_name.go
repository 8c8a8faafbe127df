package feed

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skitter/skitter"
)

// pathParameter stands for an item's own name, in a feed that has a file for each item.
const pathParameter = "%(path)s"

// Limits on a document's name, in bytes. They leave room for a suffix within those of file systems.
const (
	maxSegment = 150
	maxPath    = 600
)

var (
	unsafeInSegment = regexp.MustCompile(`[/\\:*?"<>|\pC]|^\.|[. ]$|(?i:^(con|prn|aux|nul|com\d|lpt\d)\b)`) // on any system
	pageExtension   = regexp.MustCompile(`(?i)\.(s?html?|xhtml|php|aspx?|jsp)$`)
)

// pathOf returns the value of %(path)s, and the text that it was made from: the
// item's field path, or else its field url. It is relative, and has no "..".
func pathOf(item *skitter.Record) (name, source string, err error) {
	own, _ := item.Get("path")
	address, _ := item.Get("url")
	var segments []string
	if source, _ = own.(string); source != "" {
		segments = strings.Split(source, "/")
	} else if source, _ = address.(string); source != "" {
		segments = segmentsOf(source)
	} else {
		return "", "", Refusef("%s is made from an item's field url or path, and an item has neither; add url: {from: url}", pathParameter)
	}
	for i, segment := range segments {
		segment = unsafeInSegment.ReplaceAllString(norm.NFC.String(strings.ToValidUTF8(segment, "_")), "_")
		segments[i] = shorten(segment, maxSegment)
	}
	if name = path.Join(segments...); name == "" {
		name = "index"
	}
	return shorten(name, maxPath), source, nil
}

// segmentsOf names a page as a web server would: /a/ is a/index, and /a.html?b=1 is a-b=1.
func segmentsOf(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	segments := strings.Split(u.Path, "/")
	last := &segments[len(segments)-1]
	if *last = pageExtension.ReplaceAllString(*last, ""); *last == "" {
		*last = "index"
	}
	if u.RawQuery != "" {
		query, err := url.QueryUnescape(u.RawQuery)
		if err != nil {
			query = u.RawQuery
		}
		*last += "-" + query
	}
	return segments
}

func shorten(name string, most int) string {
	if len(name) <= most {
		return name
	}
	return strings.ToValidUTF8(name[:most], "") + suffixOf(name)
}

// suffixOf returns an ending that tells apart names which were made from different texts.
func suffixOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return fmt.Sprintf("-%x", sum[:4])
}
