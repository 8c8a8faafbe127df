package selector_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/skitter/skitter/selector"
)

// repeat writes unit n times, with any "#" in it counting up.
func repeat(unit string, n int) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(unit, "#", strconv.Itoa(i)))
	}
	return out.String()
}

// A hostile page repeats each of its parts that is in braces. The obvious way
// to parse it or to run its query is quadratic. The page's text ends in "end".
type hostile struct {
	page  string
	run   method
	query string // has one match
}

var hostilePages = []hostile{
	{"{<div>}end", css, "div:not(:has(div))"},
	{"{<div>}<p>end", css, ":is(body div div) > p, :is(ul div), ul div"},
	{"{<div>a}<p>end", css, "div:contains(end) > p:lang(en), div:contains(never), p"},
	{"{<div>a}<p>end", xpath, "//div[. = 'end'] | //div[.//p][not(div)] | //div[ancestor::ul]"},
	{"{<div>}<p>end", xpath, "//div//div//p | //div/ancestor::ul | //div/following::ul | //div/preceding::ul[1]"},
	{"{<div>}end{</div><i></i>}", css, "i:nth-child(3), :nth-last-of-type(2), body"},
	{"{<p>a}<ul>end", css, "p:nth-child(2n):nth-last-of-type(n+3) ~ ol, p:has(~ ol), :is(ol ~ p), p ~ ul"},
	{"<h2></h2>{<p id=#>a}end", xpath, "//p/preceding-sibling::h2[1] | //p[following-sibling::h2] | //p/following::h2[1]"},
	{"<h2></h2>{<p id=#>a}end", xpath, "//p/preceding::h2[1] | //p[preceding::ul]"},
	{"{<p id=# class=#x>a}end", xpath, "//p[@id = //p/@class] | //p[position() = last()] | //p[id(@class)]"},
	{"{<x#>}end", css, "x7:only-of-type"},
	{"{<span>}{</x>}end", css, "body"},
	{"{<div>}{<li></li></p></h1><button></button>}end", css, "body"},
	{"{<b id=#>}{<p>x}end", css, "body"},
	{"<p><b{ a#}>{<p>x}end", css, "[none], body"},
	{"{<b>}{<div>}{</b>}end", css, "body"},
	{"{<a><div>}end", css, "body"},
	{"{<form><div></form>}end", css, "body"},
	{"{<table><td>}end", css, "body"},
	{"<table>{x<b></b><tr>}<td>end", css, "body"},
	{"{<template>}end", css, "body"},
	{"<svg>{<g>}{</x>}end", css, "body"},
	{"<svg>{<style><g>a}</svg>end", css, "body"},
	{"{<select><option>}end", css, "body"},
	{"<p{ a#=1}{ a#=2}>end", xpath, "//@*[. = 2] | //@a7"},
	{"{<body a#>}end", css, "[a7]"},
	{"{a</x>}{&amp}{&#}{<}{\x00\r} end", css, "body"},
	{"{a</x y=\x00><tr y=\x00>}end", css, "body"},
	{"<!--{->}--><script>{<!--<script>}--></script>end", css, "body"},
	{"{</body><!--c-->x}end", css, "body"},
	{"<?xml?>{<a>}end{</a>}", xpath, "//a[not(a)]"},
	{"<?xml?>{<a xmlns:p#='u'>}end{</a>}", css, "p7|a, :root"},
	{"<?xml?><a{ p#:x='1'}>end</a>", xpath, "@x"},
	{"<?xml?><a>{<b></c>}end", css, "a"},
	{"<?xml?><!DOCTYPE a [<!ENTITY e '&e;&e;&e;&e;'>]><a>{&e;}end</a>", css, "a"},
}

func (h hostile) source(n int) string {
	var src strings.Builder
	for part := range strings.SplitSeq(h.page, "{") {
		if unit, rest, ok := strings.Cut(part, "}"); ok {
			part = repeat(unit, n) + rest
		}
		src.WriteString(part)
	}
	return src.String()
}

func (h hostile) try(t testing.TB, src string) {
	parse := selector.ParseHTML
	if strings.HasPrefix(src, "<?xml") {
		parse = selector.ParseXML
	}
	page := parse(src, selector.LooseNamespaces())
	text := page.Text()
	if strings.Contains(h.page, "<template>") { // whose text is hidden
		text = page.XPath("string()").Get()
	}
	if !strings.HasSuffix(text, "end") || !strings.Contains(page.Get(), "end") {
		t.Errorf("%s: the end of the text is lost", h.page)
	}
	if texts := page.CSS("*").Texts(); texts[0] != page.Text() {
		t.Errorf("%s: the text changed on the second reading", h.page)
	}
	if got := h.run(page, h.query); got.Len() != 1 {
		t.Errorf("%s: %s has %d matches, error %v", h.page, h.query, got.Len(), got.Err())
	}
}

func TestHostilePagesTakeLinearMemory(t *testing.T) {
	for _, h := range hostilePages {
		src := h.source(8000)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		h.try(t, src)
		runtime.ReadMemStats(&after)
		if got, limit := after.TotalAlloc-before.TotalAlloc, uint64(32<<20+200*len(src)); got > limit {
			t.Errorf("%s: %d bytes allocated for a page of %d", h.page, got, len(src))
		}
	}
}

// BenchmarkHostile shows linear time as a steady rate at ten times the size.
func BenchmarkHostile(b *testing.B) {
	for i, h := range hostilePages {
		for _, n := range []int{20_000, 200_000} {
			b.Run(fmt.Sprintf("%d/%d", i+1, n), func(b *testing.B) {
				src := h.source(n)
				b.SetBytes(int64(len(src)))
				for b.Loop() {
					h.try(b, src)
				}
			})
		}
	}
}

func TestQuadraticJSONPathIsRefused(t *testing.T) {
	list := selector.ParseJSON("[" + repeat(`{"a":#},`, 10_000) + "0]")
	if err := list.JSON("$[?$..b]").Err(); err == nil || !strings.Contains(err.Error(), "too many values") {
		t.Errorf("got %v", err)
	}
	if got := list.JSON("$..[?@..a]"); got.Len() != 10_000 {
		t.Errorf("a search of each value alone found %d, error %v", got.Len(), got.Err())
	}
}

func TestQuadraticXPathIsRefused(t *testing.T) {
	page := selector.ParseHTML(repeat("<div>1234567890123456", 30_000))
	if err := page.XPath("//div[contains(., '1')]").Err(); err == nil || !strings.Contains(err.Error(), "too many nodes") {
		t.Errorf("got %v", err)
	}
}
