package rules

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter/internal/base/userfile"
	"github.com/skitter/skitter/internal/base/yamltree"
)

// besides returns the locator that finds files from the folder of the rule file at path.
func besides(path string) func(name string) (string, error) {
	return func(name string) (string, error) {
		if name = userfile.ExpandHome(name); filepath.IsAbs(name) {
			return name, nil
		}
		return filepath.Join(filepath.Dir(userfile.ExpandHome(path)), name), nil
	}
}

// namedFile returns the path of a file that n names. Every such file is found here, so
// that a server can confine them.
func (c *compiler) namedFile(n *node, name string) (path string, ok bool) {
	path, err := c.locate(name)
	if err != nil {
		c.refuse(n, "%v", err)
	}
	return path, err == nil
}

// namesScriptFile tells a file's name from code. A name is one word, or ends in an extension.
func namesScriptFile(n *node) bool {
	lastPart := cmp.Or(filepath.Ext(n.Text), n.Text)
	return n.Kind == yamltree.Scalar && n.Text != "" && !strings.ContainsAny(n.Text, "\n=#") && !strings.ContainsAny(lastPart, " ()")
}

// NamedFiles returns the files that the rule file in data reads, and that must be copied
// with it: its script, its table, and the rows of each for_each. They are patterns for [path.Match],
// as the file wrote them. An argument in a name stands for its default and, where the
// name has an extension of its own, for any text. The rule file need not be valid.
func NamedFiles(data []byte) (patterns []string) {
	root, err := yamltree.Parse("", data)
	if err != nil {
		return nil
	}
	var names []*node
	if n := valueAt(root, "script"); n != nil && namesScriptFile(n) {
		names = append(names, n)
	}
	if n := valueAt(root, "table"); n != nil {
		names = append(names, n)
	}
	for _, start := range members(valueAt(root, "start_urls")) {
		if n := valueAt(start, "for_each"); n != nil && n.Kind == yamltree.Scalar {
			names = append(names, n)
		}
	}
	escape := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace
	for _, n := range names {
		var byDefault, general string
		for p := range pieces(filepath.ToSlash(n.Text)) {
			if !p.isName {
				byDefault, general = byDefault+escape(p.text), general+escape(p.text)
				continue
			}
			general += "*"
			if argument := valueAt(valueAt(root, "args"), p.text); argument != nil && argument.Kind == yamltree.Scalar {
				byDefault += escape(argument.Text)
			} else if fallback := valueAt(argument, "default"); fallback != nil {
				byDefault += escape(fallback.Text)
			}
		}
		if byDefault != "" {
			patterns = append(patterns, byDefault)
		}
		if extension := filepath.Ext(general); general != byDefault && extension != "" && !strings.Contains(extension, "*") {
			patterns = append(patterns, general)
		}
	}
	return patterns
}

// valueAt returns the value of a key, or nil. n may be nil.
func valueAt(n *node, key string) *node {
	if n == nil {
		return nil
	}
	for _, pair := range n.Pairs {
		if pair.Key.Text == key {
			return pair.Value
		}
	}
	return nil
}
