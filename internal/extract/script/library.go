package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/internal/base/suggest"
)

// library is built when code is first compiled, so that a program without any pays nothing.
var (
	library     libraryTables
	libraryOnce sync.Once
)

type libraryTables struct {
	// names are those that all code can use.
	names starlark.StringDict
	// The methods of each type. For Starlark's own types, they add to or replace its methods.
	text, list, dict, set                  methods
	page, selection, headers, state        methods
	pattern, match, moment, duration, link methods
	methodNames                            []string
}

func (l *libraryTables) tables() []methods {
	return []methods{l.text, l.list, l.dict, l.set, l.page, l.selection, l.headers, l.state, l.pattern, l.match, l.moment, l.duration, l.link}
}

func loadLibrary() {
	libraryOnce.Do(func() {
		library = libraryTables{
			names: operators(),
			text:  stringMethods(), list: listMethods(), dict: dictMethods(), set: setMethods(),
			page: pageMethods(), selection: selectionMethods(), headers: headerMethods(), state: stateMethods(),
			pattern: patternMethods(), match: matchMethods(), moment: momentMethods(), duration: durationMethods(), link: linkMethods(),
		}
		urls, times := urlModule(), timeModule()
		for _, m := range []*module{jsonModule(), reModule(), times, mathModule(), urls, htmlModule(), base64Module(), hashModule()} {
			library.names[m.name] = m
		}
		// These are what Python code has imported by name. A variable called url often hides the module.
		maps.Copy(library.names, urls.members)
		for _, name := range []string{"datetime", "date", "timedelta"} {
			library.names[name] = times.members[name]
		}
		maps.Copy(library.names, builtins().values())
		library.methodNames = allMethodNames()
	})
}

// A function is one of the library, or a method.
type function func(c call) (starlark.Value, error)

type methods map[string]function

// A call is one use of a function.
type call struct {
	*Run
	name   string
	self   starlark.Value // of a method
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack reads the arguments, as [starlark.UnpackArgs] does.
func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

func (c call) errorf(format string, args ...any) error {
	return fmt.Errorf(c.name+": "+format, args...)
}

// self returns the receiver of a method, whose table fixes its type.
func self[T starlark.Value](c call) T {
	receiver, _ := c.self.(T)
	return receiver
}

func (f function) bind(name string, receiver starlark.Value) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(call{runOf(thread), name, receiver, args, kwargs})
	})
}

func (m methods) values() starlark.StringDict {
	values := make(starlark.StringDict, len(m))
	for name, f := range m {
		values[name] = f.bind(name, nil)
	}
	return values
}

// An object is a value of this package that has attributes.
type object interface {
	// attribute returns nil if there is none of this name.
	attribute(r *Run, name string) (starlark.Value, error)
}

// opaque supplies the parts of [starlark.Value] that most types here have no use for.
type opaque struct{}

func (opaque) Freeze() {}

func (opaque) Truth() starlark.Bool { return true }

func (opaque) Hash() (uint32, error) {
	return 0, errors.New("this value cannot be a key or a member of a set; make a string of it first")
}

func methodsOf(v starlark.Value) methods {
	switch v.(type) {
	case starlark.String:
		return library.text
	case *selection:
		return library.selection
	case pageValue:
		return library.page
	case *starlark.List:
		return library.list
	case *starlark.Dict:
		return library.dict
	case *starlark.Set:
		return library.set
	case headers:
		return library.headers
	case state:
		return library.state
	case *pattern:
		return library.pattern
	case *match:
		return library.match
	case moment:
		return library.moment
	case duration:
		return library.duration
	case *link:
		return library.link
	}
	return nil
}

// callMethod calls c.self's method called c.name.
func callMethod(c call) (starlark.Value, error) {
	if method := methodsOf(c.self)[c.name]; method != nil {
		return method(c)
	}
	switch c.self.(type) {
	case starlark.String, *starlark.List, *starlark.Dict, *starlark.Set:
		return c.native()
	}
	member, err := c.attribute(c.self, c.name)
	if err != nil {
		return nil, err
	}
	return starlark.Call(&c.thread, member, c.args, c.kwargs)
}

// native calls Starlark's own method, and counts the memory that it takes.
func (c call) native() (starlark.Value, error) {
	method := nativeMethod(c.self, c.name)
	if method == nil {
		return nil, noMember(c.self, c.name)
	}
	size, before := entrySize, starlark.Len(c.self)
	switch c.self.(type) {
	case starlark.String, *starlark.List:
		size = slotSize
	}
	switch c.name {
	case "get", "pop", "popitem", "index", "remove", "discard":
		return method.CallInternal(&c.thread, c.args, c.kwargs)
	case "append", "insert", "add", "setdefault":
		result, err := method.CallInternal(&c.thread, c.args, c.kwargs)
		return result, cmp.Or(err, c.spend(starlark.Len(c.self)-before, size))
	case "items":
		size += 3 * slotSize
		if err := c.spend(before, size); err != nil {
			return nil, err
		}
	}
	if _, isText := c.self.(starlark.String); !isText {
		if err := c.expectMembers(size); err != nil {
			return nil, err
		}
	}
	result, err := method.CallInternal(&c.thread, c.args, c.kwargs)
	if err != nil {
		return nil, err
	}
	return c.made(result)
}

func nativeMethod(v starlark.Value, name string) *starlark.Builtin {
	owner, ok := v.(starlark.HasAttrs)
	if !ok {
		return nil
	}
	member, _ := owner.Attr(name) // Starlark's own types return nil for a name that they lack
	method, _ := member.(*starlark.Builtin)
	return method
}

// expectMembers readies the arguments of a function that will copy their members.
func (c *call) expectMembers(size int) (err error) {
	c.args = slices.Clone(c.args)
	for i, arg := range c.args {
		if c.args[i], err = c.iterable(arg); err != nil {
			return err
		}
		if err := c.spend(starlark.Len(c.args[i]), size); err != nil {
			return err
		}
	}
	return nil
}

// attribute returns v.name. For a dict that is the value of a key, or None.
func (r *Run) attribute(v starlark.Value, name string) (starlark.Value, error) {
	switch v := v.(type) {
	case *starlark.Dict:
		return lookup(v, name), nil
	case object:
		if value, err := v.attribute(r, name); value != nil || err != nil {
			return value, err
		}
	case *starlark.Builtin:
		if v.Name() == "str" && hasMethod(starlark.String(""), name) { // as in map(str.strip, texts)
			return function(callUnbound).bind(name, nil), nil
		}
		if v.Name() == "dict" && name == fromKeysName {
			return function(fromKeys).bind(name, nil), nil
		}
	}
	if hasMethod(v, name) {
		return function(callMethod).bind(name, v), nil
	}
	return nil, noMember(v, name)
}

func hasMethod(v starlark.Value, name string) bool {
	return methodsOf(v)[name] != nil || nativeMethod(v, name) != nil
}

func callUnbound(c call) (starlark.Value, error) {
	if len(c.args) == 0 {
		return nil, c.errorf("this needs a string")
	}
	c.self, c.args = c.args[0], c.args[1:]
	return callMethod(c)
}

func noMember(v starlark.Value, name string) error {
	names := slices.Sorted(maps.Keys(methodsOf(v)))
	hint := insteadOfMember(name)
	switch v := v.(type) {
	case starlark.NoneType:
		return fmt.Errorf(`None has no .%s; something before it found nothing, so test for None or give a default, as in .get("")`, name) //nolint:staticcheck // None is a name
	case *module:
		return errors.New(v.lacks(name))
	case pageValue:
		names = append(names, pageAttributes...)
	case *selection:
		if hasMethod(starlark.String(""), name) {
			hint = "; call .get() first"
		}
	case starlark.HasAttrs:
		names = append(names, v.AttrNames()...)
	}
	return fmt.Errorf("a %s has no .%s%s", typeName(v), name, cmp.Or(hint, suggest.Hint(name, names)))
}

// insteadOfMember ends the message about a member that Scrapy's objects have.
func insteadOfMember(name string) string {
	switch name {
	case "meta", "cb_kwargs":
		return "; what a request carries is in page.data"
	case "body":
		return "; write page.text"
	case "request":
		return "; use page.url and page.data"
	case "jmespath":
		return `; write .jsonpath("$.a.b")`
	case "from_response":
		return "; write page.submit(css, form={...})"
	case "remove_namespaces", "register_namespace":
		return "; remove this, since a name without a prefix matches in any namespace"
	case "quantize":
		return "; write round(x, 2)"
	}
	return ""
}

// typeName returns Python's name for the type of v.
func typeName(v starlark.Value) string {
	switch name := v.Type(); name {
	case "NoneType":
		return "None"
	case "builtin_function_or_method":
		return "function"
	default:
		return name
	}
}

// A module is a set of names, such as re. One that stands for a class can be called too.
type module struct {
	opaque
	name      string
	members   starlark.StringDict
	construct function // or nil
}

func (m *module) String() string { return "<module " + m.name + ">" }

func (m *module) Type() string { return "module" }

func (m *module) Name() string { return m.name }

func (m *module) attribute(_ *Run, name string) (starlark.Value, error) { return m.members[name], nil }

func (m *module) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if m.construct == nil {
		return nil, fmt.Errorf("%s is a module, and cannot be called", m.name)
	}
	return m.construct(call{runOf(thread), m.name, nil, args, kwargs})
}

func (m *module) lacks(name string) string {
	names := m.members.Keys()
	return fmt.Sprintf("%s has no .%s%s", m.name, name, cmp.Or(suggest.Hint(name, names), "; it has "+strings.Join(names, ", ")))
}

func wrongType(v starlark.Value, want string) error {
	return fmt.Errorf("got %s, want %s", typeName(v), want)
}
