package skitter

import "embed"

//go:embed *.go go.mod go.sum LICENSE
var embeddedSource embed.FS //nolint:unused // see internal/app/sdk/embedded
