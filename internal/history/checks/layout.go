package checks

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/selector"
)

const (
	layoutSamples  = 8 // pages of each kind
	maxLayoutBody  = 4 << 20
	maxLayoutMarks = 1000
	maxLayoutNotes = 50
	// realFrame is how many marks make a frame that no page of its site would wholly lack.
	realFrame = 5
)

// A layout is what the pages of one kind look like apart from their data. It tells an
// empty list, which still has the site's frame around it, from a challenge or an error.
//
// It is made of marks: hashes of an element's name, class and id, or of a JSON object's keys.
type layout struct {
	Samples int `json:"samples"`
	// Frame has the marks that every sample had exactly once, and Seen those that any had. Both are sorted.
	Frame []uint32 `json:"frame,omitempty"`
	Seen  []uint32 `json:"seen,omitempty"`
	// Notes has those of the samples, which are about something else, such as an empty basket.
	Notes []uint32 `json:"notes,omitempty"`
	// Host is a hash of the samples' host, or 0 if they had several.
	Host uint32 `json:"host,omitempty"`
}

// A shape is the marks of one page.
type shape struct {
	all, frame []uint32 // sorted
	notes      []uint32 // the marks of elements which say that a list is empty
	isJSON     bool
	isBlank    bool
}

// genericTags say nothing about a site unless they have a class or an id.
var genericTags = []string{"title", "meta", "link", "script", "style", "h1", "h2", "p", "a", "b", "i", "br", "div", "span", "li"}

// How sites say that a list is empty: by an element's class or id, or in its short text.
var (
	emptyName = regexp.MustCompile(`(?i)(^|[ _-])(empty|no[_-]?(results?|products?|items?|posts|matches))([ _-]|$)`)
	emptyText = regexp.MustCompile(`(?i)\b(no|0) (\w+ )?(results?|products?|items?|posts|match(es)?|\w+s (were )?found)\b|\bnothing (was )?(found|match)|\bis empty\b`)
)

const maxNote = 500 // bytes

func saysEmpty(element selector.Selection, names string) bool {
	isNamed := hasAny(names, "empty", "no") && emptyName.MatchString(names)
	if children := element.Children(); !isNamed && (children.Len() > 1 || children.Children().Len() > 0) {
		return false
	}
	text := element.Text()
	return text != "" && len(text) <= maxNote && (isNamed || hasAny(text, "no ", "nothing ", "0 ", "is empty") && emptyText.MatchString(text))
}

// hasAny spares a regular expression the texts that cannot match, which are nearly all.
func hasAny(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// shapeOf returns nil for a page that is neither HTML nor JSON.
func shapeOf(resp *skitter.Response) *shape {
	body := bytes.TrimSpace(resp.Body)
	s := &shape{isBlank: len(body) == 0}
	counts, canFrame := map[uint32]int{}, map[uint32]bool{}
	add := func(name string, isDistinctive bool) {
		if mark := hashOf(name); len(counts) < maxLayoutMarks || counts[mark] > 0 {
			counts[mark]++
			canFrame[mark] = isDistinctive
		}
	}
	var object map[string]json.RawMessage
	switch {
	case s.isBlank:
	case len(body) > maxLayoutBody:
		return nil
	case body[0] == '[' && json.Valid(body):
		s.isJSON = true
		add("[]", true)
	case body[0] == '{' && json.Unmarshal(body, &object) == nil:
		s.isJSON = true
		for key, value := range object {
			if string(value) != "null" {
				add(key, value[0] == '[' || value[0] == '{')
			}
		}
	case resp.Format() == "html" && isMarkupOrText(resp):
		for element := range resp.HTML().CSS("head *, body *").All() {
			class, _ := element.Attr("class")
			id, _ := element.Attr("id")
			name := element.Name() + "." + class + "#" + id
			add(name, class+id != "" || !slices.Contains(genericTags, element.Name()))
			if len(s.notes) < maxLayoutNotes && saysEmpty(element, class+" "+id) {
				s.notes = append(s.notes, hashOf(name))
			}
		}
		if len(counts) == 0 {
			add("text", false)
		}
	default:
		return nil
	}
	s.all = slices.Sorted(maps.Keys(counts))
	s.frame = slices.DeleteFunc(slices.Clone(s.all), func(mark uint32) bool { return counts[mark] > 1 || !canFrame[mark] })
	return s
}

// isMarkupOrText leaves out the images and documents that a crawl's links lead to.
func isMarkupOrText(resp *skitter.Response) bool {
	media := resp.Header.Get("Content-Type")
	return media == "" || strings.Contains(media, "html") || len(resp.Body) < 200 && strings.HasPrefix(media, "text/plain")
}

// signature is the same for pages with one status and the same marks.
func (s *shape) signature(status int) uint32 {
	sum := uint32(status)
	for _, mark := range s.all {
		sum = sum*31 + mark
	}
	return sum
}

func (l *layout) learn(s *shape, host uint32) {
	if s == nil {
		return
	}
	if l.Samples == 0 {
		l.Frame, l.Host = s.frame, host
	} else if host != l.Host {
		l.Host = 0
	}
	l.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Notes, s.notes))))
	l.Samples++
	l.Frame = slices.DeleteFunc(slices.Clone(l.Frame), func(mark uint32) bool { return !contains(s.frame, mark) })
	l.see(s)
}

// see makes a page's marks familiar.
func (l *layout) see(s *shape) {
	if l.isNewTo(s) && len(l.Seen) < 2*maxLayoutMarks {
		l.Seen = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Seen, s.all))))
	}
}

// isNewTo reports whether a page has a mark that none of its kind had.
func (l *layout) isNewTo(s *shape) bool {
	return s != nil && slices.ContainsFunc(s.all, func(mark uint32) bool { return !contains(l.Seen, mark) })
}

// rejects reports whether a page is blank, or lacks the frame and has something in its
// place. A page that is only part of a usual one, such as {}, is not rejected.
func (l *layout) rejects(s *shape) bool {
	if s == nil || l.Samples == 0 {
		return false
	}
	kept := countShared(l.Frame, s.all)
	hasFrame := kept > 0 && (2*kept >= len(l.Frame) && !s.isJSON || kept == len(l.Frame))
	return s.isBlank || !hasFrame && l.isNewTo(s)
}

func (l *layout) hasWholeFrame(s *shape) bool {
	return s != nil && len(l.Frame) > 0 && countShared(l.Frame, s.all) == len(l.Frame)
}

// isOfAnotherSite reports whether a page from the samples' host has next to nothing of their frame.
func (l *layout) isOfAnotherSite(s *shape, host uint32) bool {
	return s != nil && host == l.Host && len(l.Frame) >= realFrame && realFrame*countShared(l.Frame, s.all) < len(l.Frame)
}

// isSaidToBeEmpty reports whether a page has a note, such as "No results", that full pages lack.
func (l *layout) isSaidToBeEmpty(s *shape) bool {
	return s != nil && l.Samples > 0 && slices.ContainsFunc(s.notes, func(note uint32) bool { return !contains(l.Notes, note) })
}

func countShared(marks, sorted []uint32) (n int) {
	for _, mark := range marks {
		if contains(sorted, mark) {
			n++
		}
	}
	return n
}

func contains(sorted []uint32, mark uint32) bool {
	_, found := slices.BinarySearch(sorted, mark)
	return found
}
