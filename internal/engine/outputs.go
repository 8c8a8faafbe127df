package engine

import (
	"fmt"
	"strings"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/feed"
)

// CheckNoFeed refuses path, the value of the flag or setting name, if a feed writes to it.
func (p *Plan) CheckNoFeed(name, path string) error {
	if path != "" && path != "-" && feed.Writes(p.Feeds, p.Spider.Name(), path) {
		return fmt.Errorf("%s: %s would replace the items there; name another file", name, path)
	}
	return nil
}

// checkOutput refuses a flag's file that could not be replaced at the run's end, or that a feed writes.
func (e *Engine) checkOutput(flag, path string, extensions ...string) error {
	if err := disk.CheckOutput(path, extensions...); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return e.plan.CheckNoFeed(flag, path)
}

// spiderFile returns the path in a setting, with the spider's name filled in.
func (e *Engine) spiderFile(setting string) string {
	return strings.ReplaceAll(e.Settings().String(setting), "%(name)s", strings.ReplaceAll(e.plan.Spider.Name(), "/", "_"))
}
