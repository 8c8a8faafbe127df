package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skitter/skitter/internal/base/yamltree"
)

// versionOf sums what a rule file says, for [skitter.Config.Version]. Comments and layout do
// not count. Nor do settings, which may rightly differ between machines, or args, whose
// values a job compares itself and whose defaults may be secret.
func versionOf(root *node) string {
	sum := sha256.New()
	pairs := slices.DeleteFunc(slices.Clone(root.Pairs), func(p yamltree.Pair) bool { return p.Key.Text == "settings" || p.Key.Text == "args" })
	writeNode(sum, &node{Pairs: pairs})
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

func writeNode(w io.Writer, n *node) {
	fmt.Fprintf(w, "%q %d %d", n.Text, len(n.Items), len(n.Pairs))
	for _, item := range n.Items {
		writeNode(w, item)
	}
	for _, pair := range n.Pairs {
		writeNode(w, pair.Key)
		writeNode(w, pair.Value)
	}
}

// version adds the rows to the file's, in any order.
func (t *Table) version() string {
	sum := sha256.New()
	for _, session := range slices.Sorted(maps.Keys(t.sessions)) {
		fmt.Fprintf(sum, "%q %q", session, t.sessions[session].public)
	}
	return t.file.version + "-" + hex.EncodeToString(sum.Sum(nil)[:6])
}
