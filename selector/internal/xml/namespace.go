package xml

import "strings"

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// maxNamespaceLength bounds what each use of a prefix costs. A longer
// declaration is ignored.
const maxNamespaceLength = 2048

type binding struct {
	prefix, uri string
	hides       int // the outer binding of this prefix, counted from 1; 0 if none
}

// A scope holds the namespace declarations of the open elements, outermost first.
type scope struct {
	bindings  []binding
	innermost map[string]int // counted from 1
}

func (s *scope) bind(prefix, uri string) {
	if prefix == "xml" || len(prefix)+len(uri) > maxNamespaceLength {
		return
	}
	s.bindings = append(s.bindings, binding{prefix, uri, s.innermost[prefix]})
	s.innermost[prefix] = len(s.bindings)
}

// unwind keeps only the first n bindings.
func (s *scope) unwind(n int) {
	for i := len(s.bindings) - 1; i >= n; i-- {
		s.innermost[s.bindings[i].prefix] = s.bindings[i].hides
	}
	s.bindings = s.bindings[:n]
}

// uri returns the namespace of prefix, which is "" if it is not declared.
func (s *scope) uri(prefix string) string {
	if prefix == "xml" {
		return xmlNamespace
	}
	if i := s.innermost[prefix]; i > 0 {
		return s.bindings[i-1].uri
	}
	return ""
}

func splitName(name string) (prefix, local string) {
	if i := strings.IndexByte(name, ':'); i > 0 && i < len(name)-1 {
		return name[:i], name[i+1:]
	}
	return "", name
}

// declaredPrefix reports whether an attribute declares a namespace, and for which prefix.
func declaredPrefix(attribute string) (string, bool) {
	if attribute == "xmlns" {
		return "", true
	}
	prefix, ok := strings.CutPrefix(attribute, "xmlns:")
	return prefix, ok && prefix != ""
}
