package cells

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/scalar"
)

// A Checker tells whether stored bytes are rows of a schema. A Builder trusts its input, so bytes
// from a checkpoint pass here first. It is for one goroutine at a time.
type Checker struct {
	schema   *arrow.Schema
	builders []*scalar.Builder
}

// NewChecker returns a checker of rows that a Builder of the schema can read.
func NewChecker(schema *arrow.Schema) Checker {
	return Checker{schema, buildersOf(schema)}
}

// Next checks the row at the start of encoded, and returns what follows it.
func (c Checker) Next(encoded string) (rest string, err error) {
	for i, builder := range c.builders {
		var ok bool
		encoded, ok = builder.CheckCell(encoded)
		if !ok {
			field := c.schema.Field(i)
			return "", fmt.Errorf("its state has a value for %q that is not of the type %s; %s", field.Name, field.Type, Advice)
		}
	}
	return encoded, nil
}

// Row checks that encoded is exactly one row.
func (c Checker) Row(encoded string) error {
	rest, err := c.Next(encoded)
	if err == nil && rest != "" {
		return fmt.Errorf("its state has rows of more than %d columns; %s", len(c.builders), Advice)
	}
	return err
}

// Advice ends every refusal of saved state.
const Advice = "run the job as it was, or choose another folder"

// Fits reports whether encoded is exactly one cell of a type.
func Fits(encoded string, t arrow.DataType) bool {
	rest, ok := scalar.NewBuilder(t).CheckCell(encoded)
	return ok && rest == ""
}
