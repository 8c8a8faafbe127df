package settings

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"
)

// maxDepth bounds the nesting of a value, and so ends one that contains itself.
const maxDepth = 32

var errTooDeep = fmt.Errorf("the value is nested more than %d deep", maxDepth)

// normalize copies value into the few types that conversions know: nil, bool,
// string, json.Number, time.Duration, []any and map[string]any. A number stays
// text so that a string setting reads 1.10 as it was typed.
func normalize(value any, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch value.(type) {
	case nil, json.Number, time.Duration:
		return value, nil
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanInt():
		return json.Number(strconv.FormatInt(v.Int(), 10)), nil
	case v.CanUint():
		return json.Number(strconv.FormatUint(v.Uint(), 10)), nil
	case v.CanFloat():
		return json.Number(strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())), nil
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil, nil
	case v.Kind() == reflect.Pointer:
		return normalize(v.Elem().Interface(), depth+1)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return normalizeList(v, depth)
	case v.Kind() == reflect.Map:
		return normalizeMap(v, depth)
	}
	return nil, fmt.Errorf("a %T cannot be a setting; give text, a number, a bool, a list or a map", value)
}

func normalizeList(v reflect.Value, depth int) (any, error) {
	list := make([]any, v.Len())
	for i := range list {
		var err error
		if list[i], err = normalize(v.Index(i).Interface(), depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func normalizeMap(v reflect.Value, depth int) (any, error) {
	members := make(map[string]any, v.Len())
	for key, member := range v.Seq2() {
		value, err := normalize(member.Interface(), depth+1)
		if err != nil {
			return nil, err
		}
		members[fmt.Sprint(key.Interface())] = value
	}
	return members, nil
}

// clone copies a value that enters or leaves the package. Numbers become int or float64.
func clone(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := strconv.Atoi(string(v)); err == nil {
			return n
		}
		if f, err := v.Float64(); err == nil {
			return f
		}
	case []string:
		return slices.Clone(v)
	case []int:
		return slices.Clone(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = clone(v[i])
		}
		return list
	case map[string]any:
		members := make(map[string]any, len(v))
		for key, member := range v {
			members[key] = clone(member)
		}
		return members
	}
	return value
}
