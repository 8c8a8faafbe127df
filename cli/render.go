package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/skitter/skitter"
)

const renderHelp = "load the page in a browser, so that its scripts run"

// renderPage is loadPage by way of the browser.
func (a *app) renderPage(ctx context.Context, source, format string) (*skitter.Response, error) {
	if source == "-" {
		return nil, errors.New("--render needs a URL or a file, not standard input")
	}
	if !strings.Contains(source, "://") && !strings.HasPrefix(source, "data:") {
		file, err := a.loadPage(ctx, source, format)
		if err != nil {
			return nil, err
		}
		source = file.URL
	}
	return a.download(ctx, &skitter.Request{URL: source, Render: &skitter.Render{}})
}
