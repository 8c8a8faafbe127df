package rules

import "regexp"

// patterns match a URL if any of them is found in it.
type patterns []pattern

type pattern struct {
	*regexp.Regexp
	at *node
}

// find returns the first pattern that is found in url, or nil.
func (all patterns) find(url string) *pattern {
	for i := range all {
		if all[i].MatchString(url) {
			return &all[i]
		}
	}
	return nil
}

// A linkFilter is a rule's allow and deny.
type linkFilter struct{ allow, deny patterns }

func (f linkFilter) passes(url string) bool {
	return (len(f.allow) == 0 || f.allow.find(url) != nil) && f.deny.find(url) == nil
}
