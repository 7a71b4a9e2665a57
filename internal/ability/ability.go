// Package ability names what a source or a sink of Transom's own can do, and finds it even inside a user's type.
package ability

import "reflect"

// deepestEmbedding ends the search in a value that embeds itself.
const deepestEmbedding = 32

// Find returns the part as a T, or else the first T that it embeds. An embedded interface passes on only
// its own methods, so a type assertion would not find that.
func Find[T any](part any) (T, bool) { return find[T](reflect.ValueOf(part), deepestEmbedding) }

func find[T any](value reflect.Value, depth int) (none T, found bool) {
	if !value.IsValid() || depth == 0 {
		return none, false
	}
	if value.CanInterface() {
		if able, ok := value.Interface().(T); ok {
			return able, true
		}
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return find[T](value.Elem(), depth-1)
	case reflect.Struct:
		for field, content := range value.Fields() {
			if !field.Anonymous {
				continue
			}
			if able, ok := find[T](content, depth-1); ok {
				return able, true
			}
		}
	}
	return none, false
}
