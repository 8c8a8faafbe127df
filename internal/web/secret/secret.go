// Package secret tells those who handle a request which of its words are secret,
// where no name such as "password" shows it.
package secret

import (
	"context"
	"strings"

	"github.com/skitter/skitter/internal/web/weburl"
)

type key struct{}

// With returns the context of a request that carries values. It must list each as
// the request spells it, and none may be empty.
func With(ctx context.Context, values []string) context.Context {
	return context.WithValue(ctx, key{}, values)
}

// In returns what With put in ctx.
func In(ctx context.Context) []string {
	values, _ := ctx.Value(key{}).([]string)
	return values
}

// Redacted is [weburl.Redacted] for a request on its way to the network.
func Redacted(ctx context.Context, url string) string {
	for _, value := range In(ctx) {
		url = strings.ReplaceAll(url, value, "xxxxx")
	}
	return weburl.Redacted(url)
}
