package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skitter/skitter"
)

// CheckComplete keeps a rendered page that came out empty for want of a script or data
// from passing as one with nothing on it, whose items would then be gone. It returns
// an error if the page gave nothing, and counts an invalid item if it gave only links.
//
// Most pages do well without what was refused, such as trackers, and the last of a
// series is rightly empty. So a refusal counts only against a start request.
func CheckComplete(page *skitter.Page, isStart bool) error {
	out, lacked := page.Output(), page.Rendering.Failed
	if isStart && len(out.Requests) == 0 {
		lacked = cmp.Or(lacked, page.Rendering.Refused)
	}
	if lacked == "" || !out.Missed || out.Retry != nil || slices.ContainsFunc(out.Items, func(item any) bool { return hasContent(item, page.URL) }) {
		return nil //nolint:nilerr // the page has asked for its Retry itself
	}
	err := fmt.Errorf("the rendered page gave no item, and went without %s", lacked)
	if len(out.Requests) == 0 {
		return err
	}
	page.Drop(err)
	return nil
}
