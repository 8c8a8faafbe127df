package script

import (
	"errors"

	"go.starlark.net/starlark"

	"github.com/skitter/skitter/selector"
)

// A fileValue is the result of page.file, which only an emitted item can hold.
type fileValue struct {
	opaque
	data any // from [Actions.File]
}

var errFileOutsideItem = errors.New("a file can only be a field of the item given to page.emit, or in a list that is one")

func (*fileValue) String() string { return "<file>" }

func (*fileValue) Type() string { return "file" }

func newFile(c call) (starlark.Value, error) {
	given, err := c.requestArguments()
	if err != nil {
		return nil, err
	}
	request, err := c.request(given)
	if err != nil {
		return nil, err
	}
	var match selector.Selection
	switch target := given["url"].(type) {
	case nil:
	case starlark.String:
		match = selector.Text(string(target))
	case *selection:
		match = target.at(0)
	default:
		return nil, c.errorf("%w", wrongType(target, "a URL or a selector"))
	}
	data, err := c.page.Actions.File(match, request)
	if data == nil || err != nil {
		return starlark.None, err
	}
	return &fileValue{data: data}, c.spend(1, tableSize+len(request.Body))
}
