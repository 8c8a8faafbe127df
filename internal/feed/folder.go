package feed

import (
	"path/filepath"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/settings"
)

// Folder returns the folder in which to keep what belongs beside feeds: that of the first
// local file or SQLite database, or the working directory if they are all on servers.
// It returns "" if there are only streams, which a later run cannot replace.
func Folder(feeds []skitter.Feed, s *settings.Settings) (dir string) {
	plans, _ := newPlans(feeds, s) // Check reports what is wrong
	for _, p := range plans {
		path := p.target
		switch {
		case p.kind == toFile:
		case p.scheme == "sqlite":
			path, _, _ = strings.Cut(strings.TrimPrefix(p.target[len("sqlite:"):], "//"), "?")
		case p.kind == toStore, p.kind == toSink && strings.Contains(p.target, "table="):
			dir = "."
			continue
		default:
			continue
		}
		fixed, _, _ := strings.Cut(path, "%(") // a parameter may name a new folder each night
		return filepath.Dir(fixed)
	}
	return dir
}
