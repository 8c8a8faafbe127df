package selector

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/skitter/skitter/selector/internal/query"
)

// An Option adjusts a document or a query. Given to a document, it applies to every query
// on the document and on selections from it. Given to a query, it applies to that query
// only.
type Option struct {
	apply func(options) options // by value, so that a query's options stay on the stack
}

type options struct {
	env       query.Env
	onError   func(error)
	onNoMatch func()
	scripting bool
	whole     bool
	err       error // of a bad Option
}

// with returns a copy of o, which may be nil, with opts applied.
func (o *options) with(opts []Option) (result options) {
	if o != nil {
		result = *o
	}
	for _, opt := range opts {
		if opt.apply != nil {
			result = opt.apply(result)
		}
	}
	return result
}

// OnError calls report once for each parse or query that fails, on the goroutine that ran
// it. With it, there is no need to check [Selection.Err] after every chain.
func OnError(report func(error)) Option {
	return Option{func(o options) options { o.onError = report; return o }}
}

// OnNoMatch calls report for each query that finds nothing, on the goroutine that ran it.
// A nil report turns that off.
func OnNoMatch(report func()) Option {
	return Option{func(o options) options { o.onNoMatch = report; return o }}
}

// Scripting parses HTML as a browser that runs scripts does: the content of
// <noscript> is text. Without it, that content can be selected.
func Scripting() Option {
	return Option{func(o options) options { o.scripting = true; return o }}
}

// RequireWhole makes it an error for XML to end before its root element does, as a
// download that was cut short would. Without it, what came is repaired.
func RequireWhole() Option {
	return Option{func(o options) options { o.whole = true; return o }}
}

// FirstOnly keeps only a query's first match, and stops searching as soon as
// that is known. It has no effect on a document.
func FirstOnly() Option {
	return Option{func(o options) options { o.env.FirstOnly = true; return o }}
}

// LooseNamespaces lets an unprefixed name match in any XML namespace, and lets
// queries use the document's own prefixes, as in dc:creator or dc|creator. A
// prefix that the document lacks then matches nothing, rather than being an error.
// An unprefixed name passes over an extension's element, such as <media:title>,
// where the enclosing element has a <title> of its own.
func LooseNamespaces() Option {
	return Option{func(o options) options { o.env.Loose = true; return o }}
}

// Namespace binds a prefix for XPath (prefix:name) and CSS (prefix|name).
func Namespace(prefix, uri string) Option {
	return Option{func(o options) options {
		o.env.Namespaces = append(slices.Clip(o.env.Namespaces), query.Binding{Name: prefix, Value: query.StringValue(uri)})
		return o
	}}
}

// Var gives XPath's $name a value: a string, a bool or any Go number. The value
// is never read as XPath, so it is the safe way to put scraped text in a query.
func Var(name string, value any) Option {
	binding := query.Binding{Name: name}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		binding.Value = query.StringValue(v.String())
	case v.Kind() == reflect.Bool:
		binding.Value = query.BooleanValue(v.Bool())
	case v.CanInt() || v.CanUint() || v.CanFloat():
		binding.Value = query.NumberValue(v.Convert(reflect.TypeFor[float64]()).Float())
	default:
		err := fmt.Errorf("the variable $%s must be a string, number or boolean, not %T", name, value)
		return Option{func(o options) options { o.err = err; return o }}
	}
	return Option{func(o options) options {
		o.env.Variables = append(slices.Clip(o.env.Variables), binding)
		return o
	}}
}
