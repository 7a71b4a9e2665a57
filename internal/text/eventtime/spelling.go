package eventtime

import (
	"context"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/timetext"
)

// A Spelling says how a job's times are written. The context that its functions are opened with carries it.
type Spelling struct {
	Parser timetext.Parser
	// Unit is that of numbers, or 0 if the user gave none.
	Unit time.Duration
}

type (
	spellingKey struct{}
	sourceKey   struct{}
)

// WithSpelling sets the spelling, unless the context has one.
func WithSpelling(ctx context.Context, spelling Spelling) context.Context {
	if ctx.Value(spellingKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, spellingKey{}, spelling)
}

// WithSource adds the source's columns, whose first rows may have shown a layout.
func WithSource(ctx context.Context, source *arrow.Schema) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// SpellingOf returns that of the named column.
func SpellingOf(ctx context.Context, column string) Spelling {
	spelling, _ := ctx.Value(spellingKey{}).(Spelling)
	spelling.Parser.Settings = setting.EventTimes
	if source, _ := ctx.Value(sourceKey{}).(*arrow.Schema); source != nil && source.HasField(column) {
		spelling.Parser = spelling.Parser.For(source.Field(source.FieldIndices(column)[0]))
	}
	return spelling
}
