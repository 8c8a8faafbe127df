// Package embedded puts skitter's own source in the program that imports it.
//
// A package can embed only what lies below it, and if the root package embedded
// everything, any edit would recompile everything. So each top folder embeds itself,
// in a variable called embeddedSource. Reaching those by link name keeps them out of
// the public API, and lets the linker drop them from every other program.
package embedded

import (
	"embed"
	"io/fs"
	_ "unsafe" // for go:linkname

	_ "github.com/skitter/skitter"          // for its source
	_ "github.com/skitter/skitter/cli"      // for its source
	_ "github.com/skitter/skitter/crawl"    // for its source
	_ "github.com/skitter/skitter/internal" // for its source
	"github.com/skitter/skitter/internal/app/sdk"
	_ "github.com/skitter/skitter/plugin"      // for its source
	_ "github.com/skitter/skitter/rules"       // for its source
	_ "github.com/skitter/skitter/selector"    // for its source
	_ "github.com/skitter/skitter/settings"    // for its source
	_ "github.com/skitter/skitter/skittertest" // for its source
	_ "github.com/skitter/skitter/spiders"     // for its source
)

//go:linkname rootSource github.com/skitter/skitter.embeddedSource
var rootSource embed.FS

//go:linkname cliSource github.com/skitter/skitter/cli.embeddedSource
var cliSource embed.FS

//go:linkname crawlSource github.com/skitter/skitter/crawl.embeddedSource
var crawlSource embed.FS

//go:linkname internalSource github.com/skitter/skitter/internal.embeddedSource
var internalSource embed.FS

//go:linkname pluginSource github.com/skitter/skitter/plugin.embeddedSource
var pluginSource embed.FS

//go:linkname rulesSource github.com/skitter/skitter/rules.embeddedSource
var rulesSource embed.FS

//go:linkname selectorSource github.com/skitter/skitter/selector.embeddedSource
var selectorSource embed.FS

//go:linkname settingsSource github.com/skitter/skitter/settings.embeddedSource
var settingsSource embed.FS

//go:linkname skittertestSource github.com/skitter/skitter/skittertest.embeddedSource
var skittertestSource embed.FS

//go:linkname spidersSource github.com/skitter/skitter/spiders.embeddedSource
var spidersSource embed.FS

func init() {
	sdk.Register(map[string]fs.FS{
		".":           rootSource,
		"cli":         cliSource,
		"crawl":       crawlSource,
		"internal":    internalSource,
		"plugin":      pluginSource,
		"rules":       rulesSource,
		"selector":    selectorSource,
		"settings":    settingsSource,
		"skittertest": skittertestSource,
		"spiders":     spidersSource,
	})
}
