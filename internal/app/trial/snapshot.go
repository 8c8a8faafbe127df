package trial

import (
	"errors"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

var doctype = regexp.MustCompile(`(?i)^\s*<!doctype[^>]*>`)

// Snapshot saves the page in a temporary file for a browser, and returns its path.
// Styles and images still load from the site. Scripts do not run, so what shows is
// what a selector can find.
func Snapshot(page *skitter.Response) (string, error) {
	text, name := page.Text(), "skitter-*.txt"
	if kind := strings.ToLower(page.Header.Get("Content-Type")); kind == "" || strings.Contains(kind, "html") {
		base, err := page.Resolve("")
		if err != nil {
			base = page.URL
		}
		head := doctype.FindString(text)
		text, name = fmt.Sprintf(`%s<meta http-equiv="Content-Security-Policy" content="script-src 'none'; object-src 'none'"><base href="%s">%s`,
			head, html.EscapeString(weburl.WithoutCredentials(base)), text[len(head):]), "skitter-*.html"
	}
	file, err := os.CreateTemp("", name)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString("\ufeff" + text) // the mark outranks any charset that the page declares
	return file.Name(), errors.Join(err, file.Close())
}
