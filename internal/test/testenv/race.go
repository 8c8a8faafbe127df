package testenv

import (
	"runtime/debug"
	"slices"
)

// Race says that the race detector is on, under which plain computing takes ten times as long.
var Race = func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()
