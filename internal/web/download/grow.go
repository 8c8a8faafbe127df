package download

import "context"

type growKey struct{}

// WithGrow returns a context that carries an attempt's [Request.Grow] to whoever
// decompresses its body. Nil says that the attempt's memory is not counted.
func WithGrow(ctx context.Context, grow func(n int) error) context.Context {
	return context.WithValue(ctx, growKey{}, grow)
}

// GrowOf returns what WithGrow put in ctx, or nil.
func GrowOf(ctx context.Context) func(n int) error {
	grow, _ := ctx.Value(growKey{}).(func(int) error)
	return grow
}
