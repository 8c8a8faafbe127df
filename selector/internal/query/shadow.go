package query

import "github.com/skitter/skitter/internal/base/tree"

// isShadowing reports whether n is an extension's element that has the name of one of
// its host's own, as a <media:title> has in an RSS <item> with a <title>. The host is
// the nearest ancestor in another namespace than n's.
func (d *Document) isShadowing(n tree.ID) bool {
	return d.shadowing.get(d.findShadowing)[n]
}

func (d *Document) findShadowing() map[tree.ID]bool {
	type place struct {
		host tree.ID
		name tree.Name
	}
	var guests map[place][]tree.ID
	var hosts map[tree.ID]tree.ID // of the elements that have one
	for n := range d.End(tree.Root) {
		if d.Kind(n) != tree.ElementNode || d.Parent(n) == tree.Root {
			continue
		}
		host, isGuest := d.Parent(n), true
		if d.inSameSpace(n, host) {
			host, isGuest = hosts[host]
		}
		if !isGuest {
			continue
		}
		if guests == nil {
			guests, hosts = map[place][]tree.ID{}, map[tree.ID]tree.ID{}
		}
		at := place{host, d.Name(n)}
		hosts[n], guests[at] = host, append(guests[at], n)
	}
	shadowing := map[tree.ID]bool{}
	for n := tree.Root + 1; n < d.End(tree.Root) && len(guests) > 0; n++ {
		if at := (place{d.Parent(n), d.Name(n)}); d.Kind(n) == tree.ElementNode && d.inSameSpace(n, at.host) {
			for _, guest := range guests[at] {
				shadowing[guest] = true
			}
			delete(guests, at)
		}
	}
	return shadowing
}

// inSameSpace goes by the prefixes where a feed has not declared them.
func (d *Document) inSameSpace(a, b tree.ID) bool {
	return d.Namespace(a) == d.Namespace(b) && (d.Namespace(a) != "" || d.Prefix(a) == d.Prefix(b))
}
