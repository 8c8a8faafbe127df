// Package internal only carries the source of the packages below it.
package internal

import "embed"

//go:embed *
var embeddedSource embed.FS //nolint:unused // see internal/app/sdk/embedded
