package settings

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/suggest"
)

// Decode stores a setting declared as a map in the struct or string-keyed map
// that into points to, over whatever that holds already. Members are converted
// as settings are, so a time.Duration is read from seconds, and a type of your
// own through [encoding.TextUnmarshaler].
//
// A key matches the struct field with that json tag, or else that name, in any
// case; an unknown key is an error. A nil member is kept in a map of pointers or
// of any, deletes its key from other maps, and leaves a struct's field alone.
func (s *Settings) Decode(name string, into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		panic(fmt.Sprintf("settings: Decode of %s needs a pointer, not %T", name, into))
	}
	// A default's members are still of whatever types they were declared with.
	raw, err := normalize(get[map[string]any](s, name), 0)
	if err == nil {
		err = decode(raw, target.Elem())
	}
	if err != nil {
		return fmt.Errorf("setting %s: %w", name, s.entry(name).redact(err))
	}
	return nil
}

func decode(raw any, into reflect.Value) error {
	if raw == nil {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case *any:
		*target = clone(raw)
		return nil
	case *time.Duration:
		return store(raw, into, toDuration)
	case encoding.TextUnmarshaler:
		text, err := toString(raw)
		if err != nil {
			return err
		}
		return target.UnmarshalText([]byte(text))
	}
	switch kind := into.Kind(); {
	case kind == reflect.Bool:
		return store(raw, into, toBool)
	case kind == reflect.String:
		return store(raw, into, toString)
	case into.CanFloat():
		return store(raw, into, toFloat)
	case into.CanInt() || into.CanUint():
		return decodeInt(raw, into)
	case kind == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		return decode(raw, into.Elem())
	case kind == reflect.Slice:
		return decodeList(raw, into)
	case kind == reflect.Map && into.Type().Key().Kind() == reflect.String:
		return decodeMembers(raw, into, decodeKey)
	case kind == reflect.Struct:
		return decodeMembers(raw, into, decodeField)
	}
	panic(fmt.Sprintf("settings: Decode cannot fill a %s", into.Type()))
}

func store[T any](raw any, into reflect.Value, convert func(any) (T, error)) error {
	value, err := convert(raw)
	if err == nil {
		into.Set(reflect.ValueOf(value).Convert(into.Type()))
	}
	return err
}

func decodeInt(raw any, into reflect.Value) error {
	n, err := toInt(raw)
	switch {
	case err != nil:
		return err
	case into.CanInt() && !into.OverflowInt(int64(n)):
		into.SetInt(int64(n))
	case into.CanUint() && n >= 0 && !into.OverflowUint(uint64(n)):
		into.SetUint(uint64(n))
	default:
		return &valueError{got: raw, want: "a number in the range of " + into.Kind().String()}
	}
	return nil
}

func decodeList(raw any, into reflect.Value) error {
	members, err := toList(raw)
	if err != nil {
		return err
	}
	into.Set(reflect.MakeSlice(into.Type(), len(members), len(members)))
	for i, member := range members {
		if err := decode(member, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeMembers(raw any, into reflect.Value, each func(key string, member any, into reflect.Value) error) error {
	members, err := toMap(raw)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Map && into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if err := each(key, members[key], into); err != nil {
			err = Definition{Secret: credentialKey.MatchString(key)}.redact(err)
			return fmt.Errorf("%s: %w", maskURLs(key), err)
		}
	}
	return nil
}

func decodeKey(key string, member any, into reflect.Value) error {
	at, value := reflect.ValueOf(key).Convert(into.Type().Key()), reflect.New(into.Type().Elem()).Elem()
	if member == nil && value.Kind() != reflect.Pointer && value.Kind() != reflect.Interface {
		into.SetMapIndex(at, reflect.Value{})
		return nil
	}
	if err := decode(member, value); err != nil {
		return err
	}
	into.SetMapIndex(at, value)
	return nil
}

func decodeField(key string, member any, into reflect.Value) error {
	var keys []string
	for _, field := range reflect.VisibleFields(into.Type()) {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || tag == "-" {
			continue
		}
		name := cmp.Or(tag, strings.ToLower(field.Name))
		if strings.EqualFold(name, key) {
			return decode(member, into.FieldByIndex(field.Index))
		}
		keys = append(keys, name)
	}
	return fmt.Errorf("unknown key%s", cmp.Or(suggest.Hint(key, keys), "; the keys are "+strings.Join(keys, ", ")))
}
