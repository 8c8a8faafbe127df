package skittertest

import "embed"

//go:embed *.go
var embeddedSource embed.FS //nolint:unused // see internal/app/sdk/embedded
