//go:build unix

package server_test

import (
	"strconv"
	"testing"

	"github.com/skitter/skitter/internal/server/records"
)

func TestNamedFilesTravelAndAreConfined(t *testing.T) {
	t.Parallel()
	s := serve(t)
	rules := func(script, rows string) string {
		return "name: scripted\nscript: " + script + "\nstart_urls: [{url: '" + s.shop.URL + "/product/${data.value}', for_each: '" + rows + "'}]\npages: {p: {call: parse}}\n"
	}
	code := func(name string) string {
		return "def parse(page):\n    page.emit({'" + name + "': page.data.value})\n"
	}
	s.write("spiders/scripted.yaml", rules("shop.star", "../ids.txt"))
	s.write("spiders/shop.star", code("first"))
	s.write("ids.txt", "1\n")
	s.write("unnamed.txt", "2\n")
	command(t, 0, "with 2 spiders", "deploy", s.dir, "--server", s.url, "-p", "copy")
	s.submit("deployed", `,"project":"copy","spider":"scripted"`)
	s.await("deployed", records.Finished)
	s.want("GET /api/v1/runs/deployed/items", "", 200, `"first":"1"`)

	s.write("spiders/shop.star", code("the_second"))
	s.submit("served", `,"spider":"scripted"`)
	s.await("served", records.Finished)
	s.want("GET /api/v1/runs/served/items", "", 200, `"the_second":"1"`)

	const file = "PUT /api/v1/projects/copy/files/spiders/scripted.yaml"
	draft := func(text string) string { return `{"project":"copy","text":` + strconv.Quote(text) + "}" }
	save := func(text string) string { return `{"text":` + strconv.Quote(text) + "}" }
	for _, outside := range []string{s.dir + "/ids.txt", "../../ids.txt", "../skitter.yaml", "~/ids.txt"} {
		s.want(file, save(rules(outside, "../ids.txt")), 400, "deployed with the project")
		s.want(file, save(rules("shop.star", outside)), 400, "deployed with the project")
		s.want("POST /editor/check", draft(rules(outside, "../ids.txt")), 200, "deployed with the project")
		s.want("POST /editor/try", draft(rules("shop.star", outside)), 400, "deployed with the project")
	}
	s.want(file, save(rules("shop.star", "../unnamed.txt")), 400, "unnamed.txt")
	s.want("POST /editor/check", draft(rules("shop.star", "../ids.txt")), 200, `"kinds":["p"]`)
	s.want(file, save(rules("./shop.star", "../ids.txt")), 201, `"origin":"editor"`)
}
