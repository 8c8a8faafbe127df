// Package plugin has nothing to call. Each package below it adds a format, a store or
// the browser to a program that imports it:
//
//	import _ "github.com/skitter/skitter/plugin/xlsx"
package plugin

import "embed"

//go:embed *
var embeddedSource embed.FS //nolint:unused // see internal/app/sdk/embedded
