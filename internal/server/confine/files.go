package confine

import (
	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/web/weburl"
)

const noFilesName = "nofiles"

// NoFiles is the option that keeps a crawl from reading file: URLs, which an argument
// could otherwise ask for. Only EXTENSIONS could turn it off, which a [Policy] refuses.
func NoFiles() crawl.Option {
	return crawl.Use(skitter.NewExtension(noFilesName, 0, func(skitter.Crawler) (noFiles, error) { return noFiles{}, nil }))
}

type noFiles struct{}

func (noFiles) FilterRequest(r *skitter.Request) error {
	if weburl.Scheme(r.URL) == "file" {
		return &skitter.Refusal{Fate: skitter.FateScheme, Reason: "a server does not read file: URLs"}
	}
	return nil
}
