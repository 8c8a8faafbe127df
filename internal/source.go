// Package internal only carries the source of the packages below it.
package internal

import "embed"

// EmbeddedSource is this folder's code, which the skitter command copies into Go
// projects. It is not part of the supported API.
//
//go:embed *
var EmbeddedSource embed.FS
