// Package surface is the test that no release breaks a user's program, rule file or script,
// and that imports point down the layers that layout_test.go lists.
//
// surface.txt has a line for each thing that is promised: every exported name with its
// type, command, flag, setting, rule key and route, and the keys that --json prints for a
// sample crawl, its stats among them. The test fails if one is gone or has changed, and
// asks for go generate ./internal/test/surface when there is a new one.
package surface

//go:generate go test . -count 1 -update
