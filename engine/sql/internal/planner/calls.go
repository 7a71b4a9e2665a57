package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql/internal/expr"
	"github.com/transom/transom/engine/sql/internal/relation"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/group"
	"github.com/transom/transom/internal/operator/row"
)

// findAggregate gives a registered function the place of a built-in of the same name.
func (p *planner) findAggregate(call *syntax.Expr) (spec aggregate.Spec, isBuiltin, found bool) {
	if call.Kind != syntax.Call || call.Operator {
		return spec, false, false
	}
	if spec, found = p.Aggregates[strings.ToUpper(call.Name)]; found {
		return spec, false, true
	}
	spec, found = group.Builtin(call.Name)
	return spec, true, found
}

// isAggregate holds for a call that aggregates a group, and not a frame.
func (p *planner) isAggregate(e *syntax.Expr) bool {
	_, _, found := p.findAggregate(e)
	return found && e.Over == nil
}

func (p *planner) refuseAggregates(e *syntax.Expr, place string) {
	if call := e.Find(func(e *syntax.Expr) bool { return p.isAggregate(e) || e.Over != nil }); call != nil {
		p.fail(call.At.Errorf("%s cannot stand in %s; compute it in a subquery", call.Name, place))
	}
}

// unknownCall returns the first call of a function that does not exist, or nil.
func (p *planner) unknownCall(e *syntax.Expr) *syntax.Expr {
	return e.Find(func(e *syntax.Expr) bool {
		name := strings.ToUpper(e.Name)
		_, _, isAggregate := p.findAggregate(e)
		_, isRegistered := p.Functions[name]
		return e.Kind == syntax.Call && !isAggregate && !isRegistered && boundOf(name) == "" && !slices.Contains(expr.FunctionNames(), name)
	})
}

func (p *planner) refuseUnknown(e *syntax.Expr) {
	if call := p.unknownCall(e); call != nil {
		known := slices.Concat(p.Names, strings.Fields(strings.ToUpper(strings.Join(aggregate.BuiltinNames(), " "))), expr.FunctionNames())
		p.fail(call.At.Errorf("unknown function %q%s; register your own with %s", call.Name, spelling.Suggest(call.Name, known), setting.SQLFunction))
	}
}

// lift computes the registered scalar functions in e as columns, and returns e in terms of those.
func (p *planner) lift(e *syntax.Expr) *syntax.Expr {
	p.refuseUnknown(e)
	return e.Rewrite(func(call *syntax.Expr) *syntax.Expr {
		if call.Kind == syntax.Call && (call.Distinct || call.Filter != nil || call.Over != nil) {
			p.fail(call.At.Errorf("%s is not an aggregate, so it takes no DISTINCT, FILTER or OVER", call.Name))
		}
		spec, registered := p.Functions[strings.ToUpper(call.Name)]
		if call.Kind != syntax.Call || call.Operator || !registered {
			return nil
		}
		spec = spec.On(p.columnsFor(call.Args)...)
		name := p.hide(call)
		p.then(locate(row.Derive(name, spec), call.At), "Call %s in %s", call, language(spec.Runtime()))
		return syntax.Ref(name, call.At)
	})
}

// hide names a column that the query appends for its own use.
func (p *planner) hide(e *syntax.Expr) string {
	p.hidden++
	return fmt.Sprintf("%s#%d", e, p.hidden)
}

// columnsFor returns the name of a column for each expression, and appends those that it must compute.
func (p *planner) columnsFor(all []*syntax.Expr) []string {
	names := []string{}
	appended := relation.Projection{Appends: true, Aliases: p.aliased, Clock: p.clock}
	p.aliased = nil
	for _, e := range all {
		p.refuseAggregates(e, "a key, or the argument of another function")
	}
	lifted := make([]*syntax.Expr, len(all))
	for i, e := range all {
		lifted[i] = p.lift(e)
	}
	for _, e := range lifted {
		if e.Kind == syntax.Column {
			names = append(names, e.Name)
			appended.Checks = append(appended.Checks, e)
		} else {
			names = append(names, p.hide(e))
			appended.Items = append(appended.Items, syntax.Item{Expr: e, Alias: names[len(names)-1]})
		}
	}
	if len(all) > 0 {
		p.then(appended.Operator(), "")
	}
	return names
}

// A callSet gathers the aggregates of one operator.
type callSet struct {
	calls []*syntax.Expr
	// names has each call's result by the call's typed text, and uses counts the calls of each plain text.
	names map[string]string
	uses  map[string]int
}

// ref adds a call unless it has it, and returns a reference to its result.
func (c *callSet) ref(call *syntax.Expr) *syntax.Expr {
	if c.names == nil {
		c.names = map[string]string{}
		c.uses = map[string]int{}
	}
	typed := call.Typed()
	if c.names[typed] == "" {
		text := call.String()
		c.names[typed] = text + strings.Repeat("'", c.uses[text])
		c.uses[text]++
		c.calls = append(c.calls, call)
	}
	return syntax.Ref(c.names[typed], call.At)
}

// result is ref, but for the built-in AVG. That is a sum over a count, so that the mean of integers
// is an integer, as in Flink.
func (p *planner) result(set *callSet, call *syntax.Expr) *syntax.Expr {
	if _, isBuiltin, _ := p.findAggregate(call); !isBuiltin || !strings.EqualFold(call.Name, "AVG") || len(call.Args) != 1 {
		return set.ref(call)
	}
	sum := *call
	count := *call
	sum.Name = builtinMark + "SUM"
	count.Name = builtinMark + "COUNT"
	mean := syntax.Operate("/", call.At, set.ref(&sum), set.ref(&count))
	mean.IsMean = true
	return mean
}

// builtinMark before a name means the built-in, whatever is registered.
const builtinMark = "$"

// specs computes the calls' arguments as columns, and describes the calls.
func (p *planner) specs(set callSet) (specs []aggregate.Spec, description string) {
	var described []string
	for _, call := range set.calls {
		spec, isBuiltin, found := p.findAggregate(call)
		if !found {
			spec, _ = group.Builtin(strings.TrimPrefix(call.Name, builtinMark))
		}
		if isBuiltin && len(call.Args) != 1 && (len(call.Args) > 1 || spec.Name() != "count" || call.Distinct) {
			p.fail(call.At.Errorf("%s takes 1 argument, and is given %d", strings.ToUpper(call.Name), len(call.Args)))
		}
		args := p.columnsFor(call.Args)
		filter := ""
		if call.Filter != nil {
			filter = p.columnsFor([]*syntax.Expr{syntax.Operate("IS TRUE", call.At, call.Filter)})[0]
		}
		specs = append(specs, group.Choose(spec.On(args...).As(set.names[call.Typed()]), filter, call.Distinct))
		bare := *call
		bare.Over = nil
		bare.Name = strings.TrimPrefix(call.Name, builtinMark)
		described = append(described, fmt.Sprintf("%s%s in %s", bare.Name, bare.String()[len(strings.ToUpper(bare.Name)):], language(spec.Runtime())))
	}
	return specs, strings.Join(described, ", ")
}

func language(runtime any) string {
	if named, ok := runtime.(interface{ Language() string }); ok {
		return named.Language()
	}
	return "Go"
}

// locate places the refusal of a function in the query.
func locate(spec operator.Spec, at syntax.Position) operator.Spec {
	return relation.Located(spec, func(error) syntax.Position { return at })
}

// locateAmong places a refusal at the call whose function it names.
func (p *planner) locateAmong(spec operator.Spec, set callSet, otherwise syntax.Position) operator.Spec {
	return relation.Located(spec, func(err error) syntax.Position {
		for _, call := range set.calls {
			if spec, _, found := p.findAggregate(call); found && strings.Contains(err.Error(), fmt.Sprint(spec.Function())+":") {
				return call.At
			}
		}
		return otherwise
	})
}
