package rules

import "embed"

//go:embed *.go schema.json
var embeddedSource embed.FS //nolint:unused // see internal/sdk/embedded
