package compiled

import (
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/proto/workerpb"
)

// A maker gives named values a shape. absent flags those that the row lacks, or is nil if it lacks none.
type maker func(heap *machine.Heap, values []machine.Value, absent []bool) (machine.Value, bool)

// A shaper makes the makers of one shape.
type shaper struct {
	shape   workerpb.Argument_Shape
	classes *pickle.Classes
	// record is the class of the shape RECORD, and fields are its own.
	record *machine.Class
	fields []recordField
	// latest is the maker for the keys of the latest dict.
	latest     maker
	latestKeys []string
}

type recordField struct {
	name     string
	optional bool
	// byDefault is unset if only Python can make it.
	byDefault machine.Value
}

func newShaper(described *workerpb.Argument, classes *pickle.Classes, pickles *pickle.Reader) shaper {
	s := shaper{shape: described.GetShape(), classes: classes}
	record := described.GetRecord()
	if record == nil {
		return s
	}
	class := &machine.Class{Kind: machine.ClassDataclass, Module: record.Module, Name: record.Name, Frozen: record.Frozen}
	if record.IsTuple {
		class.Kind = machine.ClassNamedTuple
	}
	for _, field := range record.Fields {
		byDefault, ok := pickles.Read(machine.NewHeap(), field.Default)
		if !ok {
			byDefault = machine.Value{}
		}
		s.fields = append(s.fields, recordField{field.Name, field.Optional, byDefault})
		class.Fields = append(class.Fields, field.Name)
	}
	s.record = classes.Add(class)
	return s
}

func (s *shaper) tellsAbsence() bool {
	return s.shape == workerpb.Argument_DICT || s.shape == workerpb.Argument_JSON || s.shape == workerpb.Argument_RECORD
}

// reshape leaves a value as it is, unless it is a dict.
func (s *shaper) reshape(heap *machine.Heap, v machine.Value) (machine.Value, bool) {
	if v.Kind() != machine.KindDict || s.shape == workerpb.Argument_DICT {
		return v, true
	}
	if s.latest == nil || !slices.Equal(v.Keys(), s.latestKeys) {
		s.latestKeys = nil
		for _, key := range v.Keys() {
			s.latestKeys = append(s.latestKeys, strings.Clone(key))
		}
		s.latest = s.maker(s.latestKeys)
	}
	if s.latest == nil {
		return machine.Value{}, false
	}
	return s.latest(heap, v.Items(), nil)
}

// maker returns nil if only Python can shape values of these names.
func (s *shaper) maker(names []string) maker {
	switch {
	case s.shape == workerpb.Argument_TUPLE:
		return func(heap *machine.Heap, values []machine.Value, _ []bool) (machine.Value, bool) {
			return heap.Tuple(values...), true
		}
	case pickle.HasRepeats(names):
		return nil
	case s.shape == workerpb.Argument_COLUMNS:
		return instanceMaker(s.classes.WithFields(machine.ClassColumns, names))
	case s.shape == workerpb.Argument_ROW && len(names) > 0:
		return instanceMaker(s.classes.WithFields(machine.ClassRow, names))
	case s.shape == workerpb.Argument_DICT:
		// A row that lacks a field is of a subclass of dict.
		return func(heap *machine.Heap, values []machine.Value, absent []bool) (machine.Value, bool) {
			return heap.Dict(names, values...), absent == nil
		}
	case s.shape == workerpb.Argument_JSON:
		return jsonMaker(names)
	case s.shape == workerpb.Argument_RECORD:
		return s.recordMaker(names)
	}
	return nil
}

func instanceMaker(class *machine.Class) maker {
	if class == nil {
		return nil
	}
	return func(heap *machine.Heap, values []machine.Value, _ []bool) (machine.Value, bool) {
		return heap.Instance(class, values...), true
	}
}

func jsonMaker(names []string) maker {
	var text []byte
	return func(heap *machine.Heap, values []machine.Value, absent []bool) (_ machine.Value, ok bool) {
		text, ok = machine.AppendJSON(text[:0], heap.Dict(without(names, absent), without(values, absent)...))
		return heap.Str(unsafe.String(unsafe.SliceData(text), len(text))), ok
	}
}

func without[T any](all []T, absent []bool) (kept []T) {
	if absent == nil {
		return all
	}
	for i, each := range all {
		if !absent[i] {
			kept = append(kept, each)
		}
	}
	return kept
}

func (s *shaper) recordMaker(names []string) maker {
	places := s.recordPlaces(names)
	if places == nil {
		return nil
	}
	class, fields := s.record, s.fields
	items := make([]machine.Value, len(fields))
	return func(heap *machine.Heap, values []machine.Value, absent []bool) (machine.Value, bool) {
		for i, place := range places {
			if place < 0 || absent != nil && absent[place] && fields[i].optional {
				items[i] = fields[i].byDefault
			} else {
				items[i] = values[place]
			}
			if items[i].Kind() == machine.KindUnset {
				return machine.Value{}, false
			}
		}
		return heap.Instance(class, items...), true
	}
}

// recordPlaces gives each field the place of its name or, if no field has one, its own place. A field with none has -1.
// The result is nil if the match is not certain.
func (s *shaper) recordPlaces(names []string) []int {
	places := make([]int, len(s.fields))
	for i, field := range s.fields {
		var isCertain bool
		places[i], isCertain = findName(names, field.name, "_ ")
		if !isCertain {
			return nil
		}
	}
	if len(places) == len(names) && !slices.ContainsFunc(places, func(place int) bool { return place >= 0 }) {
		for i := range places {
			places[i] = i
		}
	}
	return places
}

// findName returns the place of a name, or else of the last that differs from it only in case and in the ignored
// characters, or else -1. Outside ASCII, case is not certain.
func findName(names []string, name, ignored string) (place int, isCertain bool) {
	place = slices.Index(names, name)
	if place >= 0 {
		return place, true
	}
	wanted := bare(name, ignored)
	for i, other := range names {
		if !isASCII(name) || !isASCII(other) {
			return -1, false
		}
		if bare(other, ignored) == wanted {
			place = i
		}
	}
	return place, true
}

func bare(name, ignored string) string {
	for _, character := range ignored {
		name = strings.ReplaceAll(name, string(character), "")
	}
	return strings.ToLower(name)
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }
