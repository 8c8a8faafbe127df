package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skitter/skitter"
)

// CheckComplete finds a rendered page that gave no item because a script or its data did
// not load. If it passed as an empty page, its items would be reported as gone. It returns
// an error if the page gave nothing, and counts an invalid item if it gave only links.
//
// A resource that the crawl itself refused counts only for a start request. Most refused
// resources are trackers that no page needs, and the last page of a list may really be
// empty.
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
