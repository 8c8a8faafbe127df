package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CheckIdentity refuses a job that was begun by another spider, or with other arguments.
// namedBy is the setting that chooses the job, for the message.
func (o Options) CheckIdentity(job, spider string, args map[string]string, namedBy string) error {
	if spider != o.Spider {
		return Refusef("job %s belongs to the spider %q, not %q; give each spider its own %s", job, spider, o.Spider, namedBy)
	}
	// An argument that the spider has gained or lost since is no mismatch.
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if now, ok := o.Args[name]; ok && now != args[name] {
			return Refusef("job %s was begun with other arguments: %s was %q and is now %q; pass the same, or name another %s",
				job, name, args[name], now, namedBy)
		}
	}
	return nil
}

// CheckCallbacks refuses a spider that lacks a callback which pending requests name. needs
// has the number of pending requests for each callback.
func (o Options) CheckCallbacks(job string, needs map[string]int64, namedBy string) error {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if name != "" && !slices.Contains(o.Callbacks, name) {
			missing = append(missing, fmt.Sprintf("%q (%d)", name, needs[name]))
		}
	}
	if missing == nil {
		return nil
	}
	return Refusef("job %s has pending requests for a callback that the spider no longer has: %s; restore it, or name another %s",
		job, strings.Join(missing, ", "), namedBy)
}
