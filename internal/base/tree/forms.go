package tree

import (
	"math"
	"sort"
)

// An HTML parser gives a form every control that is written before its end tag, even
// where misnested tags leave that control outside the form's element. Attributes are
// numbered as they are written and never renumbered, so a range of them records this.

// OpenForm records the start tag of a form that has these attributes.
func (d *Draft) OpenForm(attrs AttrRange) {
	d.doc.forms = append(d.doc.forms, AttrRange{attrs.First, math.MaxInt32})
}

// CloseForm records the end tag of the form that is open.
func (d *Draft) CloseForm() {
	if n := len(d.doc.forms); n > 0 {
		d.doc.forms[n-1].End = min(d.doc.forms[n-1].End, d.NextAttr())
	}
}

// FormAt returns a number for the form that was open where the element n was written,
// which for a form is itself. It is -1 for none, and for a control without attributes.
func (d *Document) FormAt(n ID) int {
	first, end := d.Attrs(n)
	i := sort.Search(len(d.forms), func(i int) bool { return d.forms[i].First > first }) - 1
	if i < 0 || first >= d.forms[i].End || first == end && d.LocalName(n) != "form" {
		return -1
	}
	return i
}
