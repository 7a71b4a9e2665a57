package main

import (
	"context"
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"github.com/transom/transom/internal/text/eventtime"
	"github.com/transom/transom/internal/text/timetext"
)

// durationFlags makes every flag that is a duration take days.
func durationFlags() kong.Option {
	return kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(ctx *kong.DecodeContext, flag reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
			return err
		}
		duration, err := timetext.ParseDuration(text)
		flag.SetInt(int64(duration))
		return err
	}))
}

// withSpelling tells Python functions how times are written, even in a job with no event time. The flags are valid.
func (f inputFlags) withSpelling(ctx context.Context) context.Context {
	zone, unit, _ := f.times()
	return eventtime.WithSpelling(ctx, eventtime.Spelling{Parser: timetext.Parser{Zone: zone, Layout: f.TimeFormat}, Unit: unit})
}
