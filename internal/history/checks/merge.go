package checks

import (
	"cmp"
	"slices"
)

// absorb takes from the saved record what this process has not seen for itself.
// Workers of a fleet save in turn, and one that had few pages may be the last.
func (t *tally) absorb(saved *Record) {
	for _, theirs := range saved.Types {
		of := t.itemType(theirs.Name)
		if of == nil {
			continue
		}
		if len(of.Samples) < len(theirs.Samples) {
			of.Samples = theirs.Samples
		}
		for _, notes := range theirs.Fields {
			if f := t.field(of, notes.Name); f != nil {
				f.EmptyAt, f.MissedBy = cmp.Or(f.EmptyAt, notes.EmptyAt), cmp.Or(f.MissedBy, notes.MissedBy)
				if f.rule == nil {
					f.Selector, f.Omittable = notes.Selector, notes.Omittable
				}
			}
		}
	}
	for kind, theirs := range saved.Kinds {
		if own := t.record.Kinds[kind]; own == nil || own.Pages < theirs.Pages {
			t.record.Kinds[kind] = theirs
		}
	}
	for kind, theirs := range saved.Pages {
		if len(t.record.Pages[kind]) < len(theirs) {
			t.keepPages(kind, theirs)
		}
	}
	for rule, url := range saved.MissedAt {
		t.record.MissedAt[rule] = cmp.Or(t.record.MissedAt[rule], url)
	}
}

// keepSuggestions takes the saved alarms that are this process's, but with a selector.
func (r *Record) keepSuggestions(saved *Record) {
	for i, a := range r.Alarms {
		for _, theirs := range saved.Alarms {
			if a.Suggestion == "" && theirs.Suggestion != "" && theirs.Type == a.Type && theirs.Field == a.Field && theirs.Now == a.Now {
				r.Alarms[i] = theirs
			}
		}
	}
}

// catchUp merges the saved record into this process's.
func (w *Watch) catchUp() error {
	if !w.run.Stored {
		return nil
	}
	saved, err := Load(w.run.Store, w.run.Number)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally.absorb(saved)
	w.record.keepSuggestions(saved)
	w.record.doubt(saved.Doubted...)
	return nil
}

func (r *Record) doubt(requests ...int64) {
	r.Doubted = slices.Compact(slices.Sorted(slices.Values(append(r.Doubted, requests...))))
}
