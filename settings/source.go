package settings

import "embed"

// EmbeddedSource is this folder's code, which the skitter command copies into Go
// projects. It is not part of the supported API.
//
//go:embed *.go
var EmbeddedSource embed.FS
