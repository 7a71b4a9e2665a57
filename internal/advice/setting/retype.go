package setting

import (
	"errors"
	"fmt"
)

// A typeFault is one that another type for a column would mend.
type typeFault struct {
	error
	column, typeName, advice string
}

func (f *typeFault) Unwrap() error { return f.error }

// WantsType marks an error that declaring a column would mend, for code that does not know where the column
// came from. The advice is a format with one %s for the declaration.
func WantsType(err error, column, typeName, advice string) error {
	return &typeFault{err, column, typeName, advice}
}

// IsTypeWanted reports whether an error has the mark of WantsType.
func IsTypeWanted(err error) bool {
	_, marked := errors.AsType[*typeFault](err)
	return marked
}

// AdviseType adds the advice that WantsType left in an error, if declarer gives a setting for that column.
func AdviseType(err error, declarer func(column string) Setting) error {
	fault, ok := errors.AsType[*typeFault](err)
	if !ok || !declarer(fault.column).Exists() {
		return err
	}
	declaration := declarer(fault.column).With(fault.column, fault.typeName)
	return fmt.Errorf("%w; %s", err, fmt.Sprintf(fault.advice, declaration))
}
