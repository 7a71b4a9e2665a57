package graph

import (
	"context"
	"reflect"
)

// A Coordinator is a source or a sink that decides how its job runs: in parts, or in transactions.
type Coordinator interface {
	Coordinate(ctx context.Context, job Job) error
}

// deepestEmbedding ends the search in a value that embeds itself.
const deepestEmbedding = 32

// unwrap returns the Coordinator that a source or a sink embeds, or else the part itself. An embedded
// interface passes on only its own methods, so a type assertion would not find it.
func unwrap(part any) any {
	if coordinator := findCoordinator(reflect.ValueOf(part), deepestEmbedding); coordinator != nil {
		return coordinator
	}
	return part
}

func findCoordinator(value reflect.Value, depth int) Coordinator {
	if !value.IsValid() || depth == 0 {
		return nil
	}
	if value.CanInterface() {
		if coordinator, ok := value.Interface().(Coordinator); ok {
			return coordinator
		}
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return findCoordinator(value.Elem(), depth-1)
	case reflect.Struct:
		for field, content := range value.Fields() {
			if !field.Anonymous {
				continue
			}
			if coordinator := findCoordinator(content, depth-1); coordinator != nil {
				return coordinator
			}
		}
	}
	return nil
}
