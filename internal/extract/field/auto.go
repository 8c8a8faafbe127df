package field

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/extract/auto"
	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/markdown"
	"github.com/skitter/skitter/selector"
)

// prepareAuto makes a step that reads the whole page, or the HTML in a string that an earlier step found.
func prepareAuto(s *Step) error {
	get, err := autoGetter(s.Argument)
	s.GivesJSON = s.Argument == auto.Article || s.Argument == auto.Product
	s.Search = func(_ *Step, env *Env, in Value, _ bool) (Value, error) {
		page := env.Document.Auto()
		if match := in.Selection(); match.Kind() == selector.KindString {
			page = auto.New(selector.ParseHTML(match.Get()), env.URL, env.Header, env.Document.Resolve)
		}
		switch found := get(page).(type) {
		case nil:
			return Value{}, nil
		case json.RawMessage:
			return Matches(selector.ParseJSON(string(found))), nil
		default:
			return listOf([]Value{Data(found)}), nil
		}
	}
	return err
}

func autoGetter(name string) (func(*auto.Page) any, error) {
	names := []string{auto.Article, auto.Product}
	if slices.Contains(names, name) {
		return func(page *auto.Page) any { return autoObject(page, name) }, nil
	}
	for _, member := range auto.Members {
		if member.Name == name {
			return member.Get, nil
		}
		names = append(names, member.Name)
	}
	return func(*auto.Page) any { return nil }, fmt.Errorf("auto finds %s, not %q%s", strings.Join(names, ", "), name, suggest.Hint(name, names))
}

// autoObject returns an object as JSON, or nil if the page has none.
func autoObject(page *auto.Page, object string) any {
	if !page.Has(object) {
		return nil
	}
	var members []string
	for name, value := range page.Object(object) {
		members = append(members, fmt.Sprintf("%q:%s", name, JSON(value)))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func readMarkdown(env *Env, match selector.Selection, _ Options) (any, error) {
	if text := markdown.Of(match, env.Document.Resolve); text != "" {
		return text, nil
	}
	return nil, convert.ErrEmpty
}
