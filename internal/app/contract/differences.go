package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/base/plainjson"
)

const differencesShown = 20

// differences compares what the recorded pages yield now with what they yielded when they
// were recorded.
func differences(then, now yield, ignored []string) (all []Failure) {
	add := func(field, format string, args ...any) {
		all = append(all, Failure{Term: termRecorded, Field: field, Message: fmt.Sprintf(format, args...)})
	}
	if len(then.Items) != len(now.Items) {
		add("", "%s, where there were %d", console.Count(int64(len(now.Items)), "item"), len(then.Items))
	}
	for i := range min(len(then.Items), len(now.Items)) {
		was, is := fields(then.Items[i]), fields(now.Items[i])
		either := maps.Clone(was)
		maps.Copy(either, is)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			if was[name] != is[name] && !slices.Contains(ignored, name) {
				add(name, "item %d: field %s was %s, and is now %s", i+1, name, shown(was[name], is[name]), shown(is[name], was[name]))
			}
		}
	}
	for _, r := range without(then.Requests, now.Requests) {
		add("", "no longer requests %s", r)
	}
	for _, r := range without(now.Requests, then.Requests) {
		add("", "now also requests %s", r)
	}
	if more := len(all) - differencesShown; more > 0 {
		all = all[:differencesShown]
		add("", "and %d more differences", more)
	}
	return all
}

// fields returns an item's values as compact JSON, so that reformatting the recording
// changes nothing.
func fields(item json.RawMessage) map[string]string {
	var values map[string]any
	_ = plainjson.Decode(item, &values) // anything but an object has no fields
	spelt := map[string]string{}
	for name, value := range values {
		text, _ := plainjson.Marshal(value) // it has just been decoded
		spelt[name] = string(text)
	}
	return spelt
}

// shown returns value, or of a long one the part where it first differs from other.
func shown(value, other string) string {
	const most, before = 80, 20
	if value == "" {
		return "absent"
	}
	text, beside, from := []rune(value), []rune(other), 0
	for from < min(len(text), len(beside)) && text[from] == beside[from] {
		from++
	}
	if len(text) > most && from > before {
		text = append([]rune("…"), text[from-before:]...)
	}
	if len(text) > most {
		text = append(text[:most], '…')
	}
	return string(text)
}

func without(list, others []string) []string {
	known := map[string]bool{}
	for _, other := range others {
		known[other] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(member string) bool { return known[member] })
}
