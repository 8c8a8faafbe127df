package selector

import "embed"

//go:embed *.go internal
var embeddedSource embed.FS //nolint:unused // see internal/app/sdk/embedded
