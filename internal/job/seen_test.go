package job

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/skitter/skitter"
)

func TestSeenSetIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set seenSet
		model := map[skitter.Fingerprint]bool{}
		// One shard and few places, so that it grows, collides and wraps around.
		for _, n := range rapid.SliceOfN(rapid.Uint16Range(0, 1023), 100, 500).Draw(t, "fingerprints") {
			f := skitter.Fingerprint{1: 1, 2: byte(n >> 3), 15: byte(n<<5) | 31}
			if set.has(f) != model[f] || set.add(f) == model[f] {
				t.Fatalf("%x: the set disagrees with a map, which says %v", f, model[f])
			}
			model[f] = true
		}
	})
}
