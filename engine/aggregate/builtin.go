package aggregate

import (
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/fold"
)

// Count counts rows. With On, it counts the rows in which that column is not null.
func Count() Spec { return builtins["count"].On() }

// Sum adds up a column. Like the other built-ins it passes over nulls, and gives null if there is
// nothing else. A sum of integers, decimals or durations is exact, and an error if it overflows.
func Sum(column string) Spec { return builtins["sum"].On(column) }

// Avg gives the mean of a column: a decimal of decimals, a duration of durations, and otherwise a float.
func Avg(column string) Spec { return builtins["avg"].On(column) }

// Min gives the least value of a column.
func Min(column string) Spec { return builtins["min"].On(column) }

// Max gives the greatest value of a column.
func Max(column string) Spec { return builtins["max"].On(column) }

// Variance gives the sample variance of a column, or null for a single value.
func Variance(column string) Spec { return builtins["variance"].On(column) }

// StdDev gives the sample standard deviation of a column, or null for a single value.
func StdDev(column string) Spec { return builtins["stddev"].On(column) }

// First gives the value that arrived first. Where sessions join, the earlier session's counts.
func First(column string) Spec { return builtins["first_value"].On(column) }

// Last gives the value that arrived last. Where sessions join, the later session's counts.
func Last(column string) Spec { return builtins["last_value"].On(column) }

// Builtin finds a built-in by its name in SQL, in any letter case. Give it its column with On.
func Builtin(name string) (Spec, bool) {
	name = strings.ToLower(name)
	if spec, ok := exactMeasures[name]; ok {
		return spec, true
	}
	spec, ok := builtins[name]
	return spec, ok
}

// BuiltinNames lists the names that Builtin knows.
func BuiltinNames() []string { return slices.Sorted(maps.Keys(builtins)) }

type opener = func(plan Plan, args *arrow.Schema) (accumulators, error)

var builtins = func() map[string]Spec {
	count := folding(func(arrow.DataType, bool) fold.Fold[int64] { return fold.Count{} })
	sum := folding(func(arg arrow.DataType, retracts bool) fold.Fold[fold.Total] { return fold.NewSum(arg, retracts) })
	mean := folding(func(arg arrow.DataType, retracts bool) fold.Fold[fold.Total] { return fold.NewMean(arg, retracts) })
	specs := map[string]Spec{}
	for name, open := range map[string]opener{
		"count": count, "sum": sum, "avg": mean,
		"min": extreme(-1), "max": extreme(+1), "first_value": end(false), "last_value": end(true),
	} {
		specs[name] = builtin(name, open)
	}
	for name, measure := range measures {
		specs[name] = builtin(name, moments(measure))
	}
	return specs
}()

var measures = map[string]fold.Measure{
	"variance": {Sample: true}, "var_samp": {Sample: true}, "var_pop": {},
	"stddev": {Sample: true, Root: true}, "stddev_samp": {Sample: true, Root: true}, "stddev_pop": {Root: true},
}

var exactMeasures = func() map[string]Spec {
	specs := map[string]Spec{}
	for name, measure := range measures {
		measure.KeepsDecimals = true
		specs[fold.ExactMark+name] = builtin(name, moments(measure))
	}
	return specs
}()

func builtin(name string, open opener) Spec {
	function := &goFunction{label: name, isBuiltin: true, orderFree: !strings.HasSuffix(name, "_value"), open: open, mark: markOf(name)}
	return NewSpec(goRuntime{}, function, name)
}

// markOf says where a built-in's decimals come from.
func markOf(name string) func(result, arg arrow.Field) arrow.Field {
	switch name {
	case "min", "max", "first_value", "last_value":
		return columns.Picked
	case "count":
		return nil
	}
	return func(result, arg arrow.Field) arrow.Field {
		return columns.Computed(columns.WithDigits(result, columns.Digits(arg)), arg)
	}
}

func moments(measure fold.Measure) opener {
	of := func(arg arrow.DataType) fold.Measure {
		m := measure
		m.Arg = arg
		return m
	}
	return func(plan Plan, args *arrow.Schema) (accumulators, error) {
		ofDecimals := args.NumFields() == 1 && arrow.IsDecimal(args.Field(0).Type.ID())
		if plan.Retracts || measure.KeepsDecimals && ofDecimals {
			return openFold(plan, args, func(arg arrow.DataType) fold.Fold[fold.Powers] { return &fold.RetractableMoments{Measure: of(arg)} })
		}
		return openFold(plan, args, func(arg arrow.DataType) fold.Fold[fold.Spread] { return &fold.Moments{Measure: of(arg)} })
	}
}

func extreme(sign int) opener {
	return either(
		func(arg arrow.DataType) fold.Fold[scalar.Value] {
			return &fold.Extreme{Pick: fold.Pick{Arg: arg}, Sign: sign}
		},
		func(arg arrow.DataType) fold.Fold[fold.Bag] {
			return &fold.RetractableExtreme{Pick: fold.Pick{Arg: arg}, Sign: sign}
		},
	)
}

func end(last bool) opener {
	return either(
		func(arg arrow.DataType) fold.Fold[scalar.Value] {
			return &fold.End{Pick: fold.Pick{Arg: arg}, Last: last}
		},
		func(arg arrow.DataType) fold.Fold[[]scalar.Value] {
			return &fold.RetractableEnd{Pick: fold.Pick{Arg: arg}, Last: last}
		},
	)
}

// either keeps the larger state that retraction needs only when it must.
func either[Small, Large any](plain func(arrow.DataType) fold.Fold[Small], retractable func(arrow.DataType) fold.Fold[Large]) opener {
	return func(plan Plan, args *arrow.Schema) (accumulators, error) {
		if plan.Retracts {
			return openFold(plan, args, retractable)
		}
		return openFold(plan, args, plain)
	}
}

// folding serves the folds that have one accumulator, whether they retract or not.
func folding[Acc any](choose func(arg arrow.DataType, retracts bool) fold.Fold[Acc]) opener {
	return func(plan Plan, args *arrow.Schema) (accumulators, error) {
		return openFold(plan, args, func(arg arrow.DataType) fold.Fold[Acc] { return choose(arg, plan.Retracts) })
	}
}
