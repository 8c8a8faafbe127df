package main

import (
	"io/fs"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/cli"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal"
	"github.com/skitter/skitter/internal/app/sdk"
	"github.com/skitter/skitter/plugin"
	"github.com/skitter/skitter/rules"
	"github.com/skitter/skitter/selector"
	"github.com/skitter/skitter/settings"
	"github.com/skitter/skitter/skittertest"
	"github.com/skitter/skitter/spiders"
)

// The command carries the module's source, for the Go projects that it builds.
//
// Each top folder embeds itself, because one embed at the root would make any edit
// recompile every package. Only this file refers to the variables, so the linker
// drops them from every other program.
func init() {
	sdk.Register(map[string]fs.FS{
		".":           skitter.EmbeddedSource,
		"cli":         cli.EmbeddedSource,
		"crawl":       crawl.EmbeddedSource,
		"internal":    internal.EmbeddedSource,
		"plugin":      plugin.EmbeddedSource,
		"rules":       rules.EmbeddedSource,
		"selector":    selector.EmbeddedSource,
		"settings":    settings.EmbeddedSource,
		"skittertest": skittertest.EmbeddedSource,
		"spiders":     spiders.EmbeddedSource,
	})
}
