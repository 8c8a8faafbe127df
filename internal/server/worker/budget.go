package worker

import (
	"sync"

	"github.com/skitter/skitter/internal/base/errkind"
)

const (
	// maxBodies bounds the bodies that all of a worker's calls have in memory. Downloads wait for it.
	maxBodies = 16 << 20
	// maxAnswers bounds the items of all the answers that one process holds.
	maxAnswers = 2 * MaxAnswer
	// smallAnswer is the size up to which an answer is never refused.
	smallAnswer = 256 << 10
)

var errNoRoom = errkind.Busy.Errorf("the calls under way have %d MiB of items between them; try again, or start a run", maxAnswers>>20)

// An AnswerBudget bounds the memory of the answers that are being gathered or sent. It
// refuses and does not wait, because half-gathered answers could wait for each other.
// The zero value is ready.
type AnswerBudget struct {
	mu   sync.Mutex
	used int
}

// Resize changes one answer's part of the budget, which is 0 at first and in the end.
// If there is no room, the part stays as it was.
func (b *AnswerBudget) Resize(part *int, size int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size > max(*part, smallAnswer) && b.used+size-*part > maxAnswers {
		return errNoRoom
	}
	b.used += size - *part
	*part = size
	return nil
}

// Release gives back all of a part.
func (b *AnswerBudget) Release(part *int) { _ = b.Resize(part, 0) } // shrinking cannot fail

// Size returns the bytes of the answer's items, dropped ones too.
func (a *Answer) Size() (size int) {
	for _, item := range a.Items {
		size += len(item)
	}
	for _, d := range a.Dropped {
		size += len(d.Item)
	}
	return size
}
