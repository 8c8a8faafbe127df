package scan

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

// tags are what the tags of one struct field say.
type tags struct {
	steps              []field.Step
	fromPage, required bool
	fieldType          *field.Type // nil leaves it to the Go type
	options            field.Options
	fallback           *string
}

// queryTags returns the tags that make Scan fill a field.
func queryTags() (names []string) {
	for _, kind := range field.Kinds {
		names = append(names, kind.Tag)
	}
	return append(names, "from")
}

var (
	queryKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[\s,])(` + strings.Join(queryTags(), "|") + `)\s*:`)
	})
	tagValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// queryKeys returns the queryTags in tag. Unlike Lookup, it finds those that are malformed.
func queryKeys(tag reflect.StructTag) (names []string) {
	for _, match := range queryKey().FindAllStringSubmatch(tagValue.ReplaceAllString(string(tag), `""`), -1) {
		names = append(names, strings.ToLower(match[1]))
	}
	return names
}

func hasQueries(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for declared := range t.Fields() {
		if len(queryKeys(declared.Tag)) > 0 || hasQueries(declared.Type) {
			return true
		}
	}
	return false
}

func readTags(tag reflect.StructTag) (t tags, err error) {
	for _, name := range queryKeys(tag) {
		if tag.Get(name) == "" {
			return t, fmt.Errorf(`its %s tag is empty or malformed; write %[1]s:"…" with spaces between tags, and each backslash twice`, name)
		}
	}
	t.options = field.Options{Format: tag.Get("format"), Locale: tag.Get("locale")}
	if fallback, ok := tag.Lookup("default"); ok {
		t.fallback = &fallback
	}
	isHTML, err := t.readWords(tag.Get("skitter"))
	if err != nil {
		return t, err
	}
	switch from := tag.Get("from"); {
	case from != "" && tag.Get("column") != "":
		return t, errors.New("give from or column, not both")
	case from == "url":
		t.steps = append(t.steps, field.URL())
	case from == "page":
		t.fromPage = true
	case from != "":
		return t, fmt.Errorf(`from is "page" or "url", not %q`, from)
	}
	return t, t.readSteps(tag, isHTML)
}

// readWords reads the skitter tag.
func (t *tags) readWords(list string) (isHTML bool, err error) {
	for word := range strings.SplitSeq(list, ",") {
		switch named := field.TypeNamed(word); {
		case word == "" || word == "key":
		case word == "required":
			t.required = true
		case word == "html":
			isHTML = true
		case named == nil || named.Download:
			words := append([]string{"key", "required", "html"}, field.TypeNames(func(t *field.Type) bool { return !t.Download })...)
			return false, fmt.Errorf("the skitter tag has %q, which is none of %q%s", word, words, suggest.Hint(word, words))
		case t.fieldType != nil:
			return false, fmt.Errorf("the skitter tag has two types, %s and %s; keep one", t.fieldType.Name, word)
		default:
			t.fieldType = named
		}
	}
	return isHTML, nil
}

func (t *tags) readSteps(tag reflect.StructTag, isHTML bool) (err error) {
	source := ""
	for _, kind := range field.Kinds {
		if kind.Key == field.KeyRe && isHTML {
			t.steps = append(t.steps, field.HTML())
		}
		text := tag.Get(kind.Tag)
		if text == "" {
			continue
		}
		if kind.Source && source != "" {
			return fmt.Errorf("give %s or %s, not both", source, kind.Tag)
		} else if kind.Source {
			source = kind.Tag
		}
		var query *selector.Query
		if kind.Argument != "" {
			if query, err = kind.Argument.Compile(text); err != nil {
				return err
			}
		}
		step, err := kind.Step(text, query)
		if err != nil {
			return fmt.Errorf("its %s tag: %w", kind.Tag, err)
		}
		t.steps = append(t.steps, step)
	}
	return nil
}

// mayBeJSON reports whether the steps can give a JSON array or object.
func (t *tags) mayBeJSON() bool {
	return t.fieldType != nil && t.fieldType.IsJSON || slices.ContainsFunc(t.steps, func(s field.Step) bool { return s.GivesJSON })
}
