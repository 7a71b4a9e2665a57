package aggregate

import "slices"

// A Spec describes one aggregate of a window: a function, its arguments and the name of its result.
type Spec struct {
	runtime  Runtime
	function any
	name     string
	columns  []string
}

// NewSpec describes a function that runtime can run, with a default name for its result.
// It reads the whole row until On says otherwise.
func NewSpec(runtime Runtime, function any, name string) Spec {
	return Spec{runtime: runtime, function: function, name: name}
}

// On names the argument columns. With no names, the function reads no column.
func (s Spec) On(columns ...string) Spec {
	s.columns = append([]string{}, columns...)
	return s
}

// As names the result column.
func (s Spec) As(name string) Spec {
	s.name = name
	return s
}

// Runtime returns the runtime given to NewSpec.
func (s Spec) Runtime() Runtime { return s.runtime }

// Function returns the function given to NewSpec.
func (s Spec) Function() any { return s.function }

// Name returns the name of the result column.
func (s Spec) Name() string { return s.name }

// Columns returns the argument columns, or nil if the function reads the whole row.
func (s Spec) Columns() []string { return slices.Clone(s.columns) }

// A WindowSpec describes a window function.
type WindowSpec struct {
	runtime  Runtime
	function any
}

// NewWindowSpec describes a window function that runtime can run.
func NewWindowSpec(runtime Runtime, function any) WindowSpec {
	return WindowSpec{runtime: runtime, function: function}
}

// Runtime returns the runtime given to NewWindowSpec.
func (s WindowSpec) Runtime() Runtime { return s.runtime }

// Function returns the function given to NewWindowSpec.
func (s WindowSpec) Function() any { return s.function }
