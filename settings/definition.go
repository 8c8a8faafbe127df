package settings

import (
	"fmt"
	"time"
)

// Priority says where a value came from. A write wins over every earlier one
// of the same or a lower priority.
type Priority int

// The priorities, from lowest to highest, with room for more between them.
const (
	Default     Priority = 10 * iota // the setting's definition
	Command                          // what a command needs unless told otherwise
	Project                          // skitter.yaml
	Spider                           // the spider's own settings
	Environment                      // SKITTER_NAME variables
	CommandLine                      // -s NAME=VALUE
)

// String returns the priority in lower-case words, such as "command line".
func (p Priority) String() string {
	names := [...]string{"default", "command", "project", "spider", "environment", "command line"}
	if p < Default || p > CommandLine || p%Command != 0 {
		return fmt.Sprintf("priority %d", int(p))
	}
	return names[p/Command]
}

// Definition declares one setting.
type Definition struct {
	// Name is what users type, in capitals by convention: DOWNLOAD_DELAY.
	// A string whose name ends in DIR, _FILE, _PATH or _STORE is a path, in which a
	// leading ~ is read as the home folder.
	Name string
	// Default is the value until one is set, and its Go type is the setting's
	// type: bool, int, float64, string, time.Duration, []string, []int or
	// map[string]any.
	Default any
	// Help says in a sentence what the setting does.
	Help string
	// Secret keeps the value out of errors and of [Settings.All].
	Secret bool
	// Choices, if any, are the values that a string or the members of a
	// []string may have. They match in any case and are read as spelt here.
	Choices []string
	// JSON lets a string also be given as a map or a list, which is read as JSON.
	JSON bool
	// Signed lets a number or a duration be negative.
	Signed bool
	// Max is the greatest number allowed, in seconds for a duration; 0 is no limit.
	Max float64
}

// Located is a value that knows where it was written. Give one in place of the
// bare value to have errors about it name that place.
type Located struct {
	Value any
	Where string // such as "shop.yaml:4:3"
	// Secret makes the setting a secret one, as [Definition.Secret] does.
	Secret bool
}

// Entry is a setting with its present value.
type Entry struct {
	Definition
	Value    any
	Priority Priority
}

func supported(value any) bool {
	switch value.(type) {
	case bool, int, float64, string, time.Duration, []string, []int, map[string]any:
		return true
	}
	return false
}
