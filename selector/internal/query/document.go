package query

import (
	"sync"
	"sync/atomic"

	"github.com/skitter/skitter/internal/base/tree"
)

// Document is a tree with the indexes that keep queries on it linear. Each is
// built when walking the tree turns out to be slow, so most pages get none.
// A Document is safe for concurrent use.
type Document struct {
	*tree.Document

	walked    atomic.Int64 // nodes read for the text of large elements
	searched  atomic.Int64 // nodes that long searches have gone past
	words     wordIndex
	texts     lazy[*TextIndex]
	ranks     lazy[[]rank]
	ids       lazy[map[string]tree.ID]
	prefixes  lazy[map[string]string]
	shadowing lazy[map[tree.ID]bool]
	languages [2]lazy[[]tree.AttrID]

	hasMemos atomic.Bool
	memoLock sync.Mutex
	memos    map[any]any
}

// maxMemos bounds the queries whose memos a document keeps, in case a program builds a new one for each item.
const maxMemos = 1024

// KeepMemo stores what a query has learnt of the document, for its next evaluation.
func (d *Document) KeepMemo(query, memo any) {
	d.memoLock.Lock()
	defer d.memoLock.Unlock()
	if d.memos == nil || len(d.memos) >= maxMemos {
		d.memos = map[any]any{}
	}
	d.memos[query] = memo
	d.hasMemos.Store(true)
}

// TakeMemo returns the memo of a query, or nil. The caller has it to itself until it keeps it again.
func (d *Document) TakeMemo(query any) any {
	if !d.hasMemos.Load() {
		return nil
	}
	d.memoLock.Lock()
	defer d.memoLock.Unlock()
	memo := d.memos[query]
	delete(d.memos, query)
	return memo
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(build func() T) T {
	l.once.Do(func() { l.value = build() })
	return l.value
}

// shortWalk is how many nodes are worth visiting before turning to an index.
const shortWalk = 64

// StringValue returns the string-value of n, as XPath defines it.
func (d *Document) StringValue(n Node) string {
	if n.IsAttribute() {
		return d.AttrValue(n.Attr())
	}
	if !n.InTree() {
		return d.Declaration(n).URI
	}
	id := n.ID()
	if size := int64(d.End(id) - id); size > shortWalk && d.walked.Add(size) > 2*int64(d.Len()) {
		index := d.TextIndex()
		return index.Text[index.Start[id]:index.Start[d.End(id)]]
	}
	return d.Text(id)
}

// NodeName returns the two parts of the name of n, which are "" if it has none.
func (d *Document) NodeName(n Node) (prefix, local string) {
	switch {
	case n.InTree():
		return d.Prefix(n.ID()), d.LocalName(n.ID())
	case n.IsAttribute():
		return d.AttrPrefix(n.Attr()), d.AttrLocalName(n.Attr())
	}
	return "", d.Declaration(n).Prefix
}

// QualifiedName returns the name of n as it was written.
func (d *Document) QualifiedName(n Node) string {
	prefix, local := d.NodeName(n)
	if prefix == "" {
		return local
	}
	return prefix + ":" + local
}

// NamespaceURI returns the namespace of the name of n. In HTML nothing has one.
func (d *Document) NamespaceURI(n Node) string {
	switch {
	case d.IsHTML():
	case n.InTree():
		return d.Namespace(n.ID())
	case n.IsAttribute():
		return d.AttrNamespace(n.Attr())
	}
	return ""
}

// Attribute returns the value of the attribute of n that was written as prefix:local.
func (d *Document) Attribute(n tree.ID, prefix, local string) (string, bool) {
	if a := d.written(n, prefix, local); a != tree.NoAttr {
		return d.AttrValue(a), true
	}
	return "", false
}

func (d *Document) written(n tree.ID, prefix, local string) tree.AttrID {
	for a, end := d.Attrs(n); a < end; a++ {
		if d.AttrLocalName(a) == local && d.AttrPrefix(a) == prefix {
			return a
		}
	}
	return tree.NoAttr
}
