package selector_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

// A row is a query and its matches as Get writes them, joined by "|".
type row struct{ query, want string }

type method func(selector.Selection, string, ...selector.Option) selector.Selection

var (
	css      method = selector.Selection.CSS
	xpath    method = selector.Selection.XPath
	re       method = selector.Selection.Re
	jsonPath method = selector.Selection.JSON
)

// check also holds FirstOnly, which takes other routes, to the same first match.
func check(t *testing.T, from selector.Selection, run method, rows []row, opts ...selector.Option) {
	t.Helper()
	for _, r := range rows {
		all := run(from, r.query, opts...)
		if got := strings.Join(all.GetAll(), "|"); got != r.want || all.Err() != nil {
			t.Errorf("%s = %q, %v; want %q", r.query, got, all.Err(), r.want)
		}
		first := run(from, r.query, append(opts, selector.FirstOnly())...)
		if !slices.Equal(first.GetAll(), all.First().GetAll()) {
			t.Errorf("the first of %s = %q; want %q", r.query, first.GetAll(), all.Get())
		}
	}
}

const garden = `<html id=root lang=en><head id=head></head><body id=body>` +
	`<div id=a class="bed  Sunny"><h2 id=h>Herbs</h2><p id=p1 class=x>sage</p><!--gap--><p id=p2 lang=fr-CA>thym <b id=b>frais</b></p>` +
	`<div id=c class=bed><p id=p3 class="x y" data-Size="10 cm">mint</p></div><span id=s></span></div>` +
	`<ol id=o><li id=l1>3</li><li id=l2> 10 </li><li id=l3>-2.5</li><li id=l4>many</li></ol>` +
	`<a id=u href="/Seeds.PDF?a=1&amp;b=2" rel=Next>é😀z</a><a id=v name=top></a>` +
	`<svg id=g viewBox="0 0 1 1"><linearGradient id=lg /></svg>`

const feed = `<?xml version="1.0"?><?style a?><rss xmlns:dc="urn:dc" xml:lang="en-GB"><item id="1"><title>One</title>` +
	`<dc:creator dc:role="author">Ann</dc:creator><Body>a<![CDATA[<b>]]>c</Body></item>` +
	`<entry xmlns="urn:atom" xmlns:d="urn:dc"><title>Two</title><d:creator>Bo</d:creator><bare xmlns=""/></entry></rss>`

var feedPrefixes = []selector.Option{selector.Namespace("dc", "urn:dc"), selector.Namespace("atom", "urn:atom")}
