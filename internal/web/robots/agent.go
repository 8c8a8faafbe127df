package robots

import (
	"slices"
	"strings"
)

// For returns the rules for agent: those of all groups that name it, else those
// for "*". The agent is a product token such as "skitter", or a whole
// User-Agent, of whose products the first that the file names counts.
func (f *File) For(agent string) *Rules {
	latest := f.latest.Load()
	if latest == nil || latest.agent != agent {
		latest = &choice{agent, f.choose(agent)}
		f.latest.Store(latest)
	}
	return latest.rules
}

type choice struct {
	agent string
	rules *Rules
}

func (f *File) choose(agent string) *Rules {
	for _, name := range append(products(agent), "*") {
		if rules, ok := f.merged.Load(name); ok {
			return rules.(*Rules)
		}
		if rules := f.named(name); rules != nil {
			f.merged.Store(name, rules)
			return rules
		}
	}
	return &Rules{}
}

func (f *File) named(name string) *Rules {
	var merged Rules
	found := false
	for _, g := range f.groups {
		applies := false
		for _, m := range g.agents {
			if m.is(name) {
				applies, merged.delay = true, max(merged.delay, m.delay)
			}
		}
		if applies {
			found, merged.rules = true, append(merged.rules, g.rules...)
		}
	}
	if !found {
		return nil
	}
	slices.SortFunc(merged.rules, byPrecedence)
	return &merged
}

// is reports whether the token matches. A digit may be part of the name (MJ12bot) or,
// since the RFC's tokens have none, the start of a version (skitter2).
func (m member) is(name string) bool {
	rest, ok := strings.CutPrefix(m.name, name)
	return ok && (rest == "" || isDigit(rune(rest[0])) && !strings.ContainsFunc(name, isDigit))
}

func groupName(value string) string {
	if value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t") {
		return "*"
	}
	return token(strings.ToLower(value))
}

// products lists the names in a User-Agent, the most specific first. Crawlers that pose as
// Mozilla give their own after "compatible" or at the end.
func products(agent string) []string {
	words := strings.FieldsFunc(strings.ToLower(agent), func(r rune) bool { return strings.ContainsRune(" \t();,", r) })
	var names, last []string
	for i, word := range words {
		switch name := token(word); {
		case name == "":
		case name == "mozilla":
			last = append(last, name)
		case i > 0 && words[i-1] == "compatible":
			names = slices.Insert(names, 0, name)
		case i == 0 || strings.HasPrefix(word[len(name):], "/"):
			names = append(names, name)
		}
	}
	return append(names, last...)
}

// token returns the product token that starts s, which is in lower case.
func token(s string) string {
	return s[:len(s)-len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz0123456789-_"))]
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
