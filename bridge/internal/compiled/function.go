package compiled

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/proto/workerpb"
)

// ErrRefused is the error of a function that the worker has not translated.
var ErrRefused = errors.New("the function was not translated")

// A Function is a translated function, with what makes its arguments. One goroutine at a time may use it.
type Function struct {
	Program   *machine.Program
	Machine   *machine.Machine
	Arguments *Arguments
	// Pickles reads values whose records are of the function's classes.
	Pickles *pickle.Reader
}

// Load prepares a function that reads the given columns of args. An error says why it must run in the worker.
func Load(described *workerpb.Compiled, args *arrow.Schema, columns []int) (*Function, error) {
	if len(described.GetProgram()) == 0 {
		return nil, ErrRefused
	}
	program, err := machine.Load(described.Program)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = args.Field(column)
		if !isCarried(fields[i].Type) {
			return nil, fmt.Errorf("its column %s has the type %s, which only Python reads", fields[i].Name, fields[i].Type)
		}
	}
	classes := pickle.NewClasses(program.Classes())
	f := &Function{Program: program, Machine: machine.New(program), Pickles: pickle.NewReader(classes)}
	f.Arguments, err = newArguments(described.Argument, fields, columns, classes, f.Pickles)
	if err != nil {
		return nil, err
	}
	return f, nil
}
