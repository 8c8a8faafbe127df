package traps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

const (
	namedFolders = 2 // of a path; the rest vary within a family
	maxDepth     = 5 // deeper paths are one family
	namedParams  = 2 // URLs with more are one family, or each choice of filters would be its own
)

// A shape is what the URLs of a family have in common.
type shape struct {
	session, callback, origin string
	folders                   [namedFolders]string // empty where it varies
	namespace                 string               // of the last segment, as in /wiki/Special:Log
	depth                     int
	params                    [namedParams]string // sorted
	paramCount                int                 // up to namedParams+1
}

func shapeOf(r *skitter.Request) shape {
	s := shape{session: r.Session, callback: r.CallbackName, origin: weburl.Origin(r.URL)}
	path, query, _ := strings.Cut(weburl.Target(r.URL), "?")
	segments := strings.Count(path, "/")
	s.depth = min(segments, maxDepth)
	if namespace, _, found := strings.Cut(path[strings.LastIndexByte(path, '/')+1:], ":"); found && segments <= namedFolders && query == "" {
		s.namespace = namespace + ":"
	}
	path = strings.TrimPrefix(path, "/")
	for i := range min(segments, namedFolders) {
		var segment string
		segment, path, _ = strings.Cut(path, "/")
		// The last segment names one page, unless a query does that.
		if (i < segments-1 || query != "") && !strings.ContainsAny(segment, "0123456789") {
			s.folders[i] = segment
		}
	}
	for param := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(param, "=")
		if query == "" || s.paramCount > namedParams {
			break
		}
		if s.paramCount < namedParams && !strings.ContainsAny(name, "0123456789") {
			s.params[s.paramCount] = name
		}
		s.paramCount++
	}
	if s.paramCount > namedParams {
		s.params = [namedParams]string{}
	}
	slices.Sort(s.params[:])
	return s
}

// clone returns a shape that keeps no page alive.
func (s shape) clone() shape {
	for _, text := range []*string{&s.origin, &s.namespace, &s.folders[0], &s.folders[1], &s.params[0], &s.params[1]} {
		*text = strings.Clone(*text)
	}
	return s
}

// pattern returns a regular expression for the family's URLs.
func (s shape) pattern() string {
	const anySegment, anyParam = `[^/?]*`, `[^&]*`
	pattern := "^" + regexp.QuoteMeta(s.origin)
	for i := range s.depth {
		switch {
		case i < namedFolders && s.folders[i] != "":
			pattern += "/" + regexp.QuoteMeta(s.folders[i])
		case i == s.depth-1:
			pattern += "/" + regexp.QuoteMeta(s.namespace) + anySegment
		default:
			pattern += "/" + anySegment
		}
	}
	if s.depth == maxDepth {
		pattern += `[^?]*`
	}
	if s.paramCount > namedParams {
		return pattern + `\?` + strings.Repeat(anyParam+"&", namedParams)
	}
	var names []string
	for _, name := range s.params[namedParams-s.paramCount:] {
		if name == "" {
			names = append(names, anyParam)
		} else {
			names = append(names, regexp.QuoteMeta(name)+`\b`+anyParam)
		}
	}
	switch len(names) {
	case 1:
		pattern += `\?` + names[0]
	case 2:
		pattern += `\?(` + names[0] + "&" + names[1] + "|" + names[1] + "&" + names[0] + ")"
	}
	return strings.ReplaceAll(pattern, "'", `\x27`) + "$"
}
