package row

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
)

var plainName = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

// errNullTime is the fault of a row with no time, where no query can drop it.
func errNullTime() error {
	return fmt.Errorf("the time is null; fill it in, or drop such rows with %s before the time is read", setting.Filter)
}

// errNullTimeIn is the fault of a row that has null in the column of times. A query runs after the times are read,
// so its condition on that column is applied here.
func errNullTimeIn(times columns.Ref, schema *arrow.Schema, queries []*operator.Query) error {
	if queries == nil {
		return errNullTime()
	}
	isTimes := func(name string) bool {
		ref, err := columns.Find(schema, name)
		return err == nil && ref.Column == times.Column && ref.Field.Name == times.Field.Name
	}
	keepsNulls := func(query *operator.Query) bool { return !slices.ContainsFunc(query.NotNull, isTimes) }
	if !slices.ContainsFunc(queries, keepsNulls) {
		return errFiltered
	}
	name := times.Field.Name
	if !plainName.MatchString(name) {
		name = "`" + name + "`"
	}
	return fmt.Errorf("the time is null; fill it in, or drop such rows with WHERE %s IS NOT NULL in the SELECT that reads the table", name)
}
