// Package plugin has nothing to call. Each package below it adds a format, a store or
// the browser to a program that imports it:
//
//	import _ "github.com/skitter/skitter/plugin/xlsx"
package plugin

import "embed"

// EmbeddedSource is this folder's code, which the skitter command copies into Go
// projects. It is not part of the supported API.
//
//go:embed *
var EmbeddedSource embed.FS
