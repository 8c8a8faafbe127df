package media

import (
	"crypto/sha1" //nolint:gosec // a name, not a defence
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"github.com/skitter/skitter/internal/web/weburl"
)

const (
	maxPath = 800 // with a prefix, within S3's 1,024 bytes
	maxName = 240
)

// nameOf returns the name of a URL's file in the store, without the extension.
func nameOf(url string) string {
	sum := sha1.Sum([]byte(url)) //nolint:gosec // see the import
	return hex.EncodeToString(sum[:])
}

var (
	extension = regexp.MustCompile(`(?i)(\.tar)?\.(7z|3gp|[a-z][a-z0-9]{0,7})$`)
	// A script's extension says nothing of what it sends, and a web server that is
	// given the store might run the file.
	script = regexp.MustCompile(`\.(php\d?|pht|phtml|phar|as[hmp]x?|jspx?|cfm|cgi|do|action)$`)
)

// extensionOf does not use the machine's table of media types, so that a file has the same
// path on every machine.
func extensionOf(url string) string {
	urlPath, _, _ := strings.Cut(strings.TrimPrefix(weburl.WithoutCredentials(url), weburl.Origin(url)), "?")
	if ext := strings.ToLower(extension.FindString(path.Base(urlPath))); !script.MatchString(ext) {
		return ext
	}
	return ""
}

// isClash reports whether a path cannot be used because of another: one needs a folder
// where the other has a file.
func isClash(err error) bool {
	return errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) || errors.Is(err, fs.ErrExist)
}

// checkPath refuses a path of the spider's choice, which may hold scraped text, unless
// it names a plain file inside the store.
func checkPath(chosen string) error {
	if chosen == "" {
		return nil
	}
	odd := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	valid := len(chosen) <= maxPath && fs.ValidPath(chosen) && filepath.IsLocal(chosen) && !strings.ContainsFunc(chosen, odd)
	for name := range strings.SplitSeq(chosen, "/") {
		valid = valid && len(name) <= maxName && name[0] != '.'
	}
	if !valid {
		return fmt.Errorf("the path %.100q must stay inside the store and within %d bytes, with no name in it that is empty, over %d bytes or begins with a dot", chosen, maxPath, maxName)
	}
	return nil
}
