package media

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/skitter/skitter"
)

// maxDepth keeps an item that contains itself from being searched for ever.
const maxDepth = 1000

// A finder finds each T with a URL in an item, wherever its JSON would show one.
type finder[T result] struct {
	holders sync.Map // a type → whether a value of it may hold a T
}

func (f *finder[T]) find(item any) (wanted []fileRef, _ error) {
	if !f.search(item, 0, &wanted) {
		return nil, fmt.Errorf("the item is nested more than %d deep, or contains itself", maxDepth)
	}
	return wanted, nil
}

// search adds the files in value to wanted. It avoids reflection for the commonest types,
// and reports false at maxDepth.
func (f *finder[T]) search(value any, depth int, wanted *[]fileRef) bool {
	if depth > maxDepth {
		return false
	}
	switch value := value.(type) {
	case nil, string, bool, int, int64, float64, json.Number:
	case T:
		if file := fileOf(&value); file.URL != "" {
			*wanted = append(*wanted, fileRef{file.URL, file.Path, file.Request})
		}
	case skitter.Record:
		return f.search(&value, depth, wanted)
	case *skitter.Record:
		if value == nil {
			break
		}
		for _, field := range value.All() {
			if !f.search(field, depth+1, wanted) {
				return false
			}
		}
	default:
		v := reflect.ValueOf(value)
		if isLevel(v.Type()) {
			depth++
		}
		return !f.mayHold(v.Type()) || f.members(v, func(member reflect.Value) bool { return f.search(member.Interface(), depth, wanted) })
	}
	return true
}

// isLevel reports whether t counts towards maxDepth. Most pointers do not, since JSON does
// not show them. A pointer to a pointer or to an interface does, since it can form a cycle
// by itself.
func isLevel(t reflect.Type) bool {
	return t.Kind() != reflect.Pointer || t.Elem().Kind() == reflect.Pointer || t.Elem().Kind() == reflect.Interface
}

// members visits what is directly inside v and may hold a T, until visit fails.
func (f *finder[T]) members(v reflect.Value, visit func(reflect.Value) bool) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return v.IsNil() || visit(v.Elem())
	case reflect.Struct:
		for field, member := range v.Fields() {
			switch {
			case !isShown(field) || !f.mayHold(field.Type):
			case field.IsExported() && !visit(member), !field.IsExported() && !f.members(member, visit):
				return false
			}
		}
	default:
		for _, member := range v.Seq2() {
			if !visit(member) {
				return false
			}
		}
	}
	return true
}

func isShown(field reflect.StructField) bool {
	return field.Tag.Get("json") != "-" && (field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct)
}

func (f *finder[T]) mayHold(t reflect.Type) bool {
	may, known := f.holders.Load(t)
	if !known {
		may = leadsTo(t, reflect.TypeFor[T](), map[reflect.Type]bool{})
		f.holders.Store(t, may)
	}
	return may.(bool)
}

func leadsTo(t, target reflect.Type, seen map[reflect.Type]bool) bool {
	if t == target || t == reflect.TypeFor[skitter.Record]() {
		return true
	}
	if seen[t] || t == reflect.TypeFor[skitter.Image]() { // whose File is not one for FILES_STORE
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return leadsTo(t.Elem(), target, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if isShown(field) && leadsTo(field.Type, target, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

// fill returns a copy of value with the results in place. The spider's own is left
// alone, since other items may share its parts.
func (f *finder[T]) fill(value any, results map[fileRef]T) any {
	switch value := value.(type) {
	case T:
		file := fileOf(&value)
		if got, ok := results[fileRef{file.URL, file.Path, file.Request}]; ok {
			return got
		}
		return value
	case skitter.Record:
		filled := skitter.Record{Type: value.Type}
		for name, field := range value.All() {
			filled.Set(name, f.fill(field, results))
		}
		return filled
	}
	v := reflect.ValueOf(value)
	if value == nil || !f.mayHold(v.Type()) || v.IsZero() {
		return value
	}
	replace := func(member reflect.Value) bool {
		if filled := f.fill(member.Interface(), results); filled != nil {
			member.Set(reflect.ValueOf(filled))
		}
		return true
	}
	own := reflect.New(v.Type()).Elem()
	switch v.Kind() {
	case reflect.Map:
		own.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		member := reflect.New(v.Type().Elem()).Elem()
		for key, old := range v.Seq2() {
			member.Set(old)
			replace(member)
			own.SetMapIndex(key, member)
		}
		return own.Interface()
	case reflect.Pointer:
		own.Set(reflect.New(v.Type().Elem()))
		own.Elem().Set(v.Elem())
	case reflect.Slice:
		own.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		reflect.Copy(own, v)
	default:
		own.Set(v)
	}
	f.members(own, replace)
	return own.Interface()
}

// withListed reads the list of URLs in the field from of a map or a record, and puts a T
// for each in the field to.
func withListed[T result](item any, from, to string) (any, error) {
	switch item := item.(type) {
	case map[string]any:
		if urls, ok := item[from]; ok {
			list, err := listed[T](from, urls)
			item = maps.Clone(item)
			item[to] = list
			return item, err
		}
	case *skitter.Record:
		if item == nil {
			break
		}
		if urls, ok := item.Get(from); ok {
			list, err := listed[T](from, urls)
			item.Set(to, list)
			return item, err
		}
	}
	return item, nil
}

func listed[T result](field string, urls any) ([]T, error) {
	data, err := json.Marshal(urls)
	if err == nil && data[0] == '"' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	var texts []string
	if err != nil || json.Unmarshal(data, &texts) != nil {
		return nil, fmt.Errorf("field %s must be a URL or a list of URLs, not %.40s", field, data)
	}
	list := make([]T, 0, len(texts))
	for _, url := range texts {
		var want T
		fileOf(&want).URL = strings.TrimSpace(url)
		if fileOf(&want).URL != "" {
			list = append(list, want)
		}
	}
	return list, nil
}
