package machine

import (
	"errors"
	"fmt"
	"math"
)

// builder turns the nodes of a program into the closures of one Machine.
type builder struct {
	m       *Machine
	program *Program
	locals  []Value // of the function being built
	yields  bool
	loops   int
	err     error
}

func newBuilder(p *Program) *builder {
	return &builder{m: &Machine{functions: make([]*function, len(p.source.Functions))}, program: p}
}

// prepare builds the constants, and checks the program by building all of it once.
func (p *Program) prepare() error {
	for _, class := range p.source.Classes {
		if class == nil {
			return errors.New("a class is null")
		}
		class.Fields = p.names.internAll(class.Fields)
	}
	p.internNames(p.source.Constants)
	for _, f := range p.source.Functions {
		p.internNames(f.Body)
	}
	p.constants = make([]Value, len(p.source.Constants))
	b := newBuilder(p)
	b.m.heap = &Heap{owner: constantStamp}
	for i := range p.source.Constants {
		constant := b.expression(&p.source.Constants[i])
		if b.err != nil {
			return b.err
		}
		b.m.fuel = budget
		p.constants[i] = constant.get()
	}
	b.buildFunctions()
	for _, number := range p.source.Entries {
		b.within("function", number, len(p.source.Functions))
	}
	return b.err
}

func (p *Program) internNames(nodes []node) {
	for i := range nodes {
		n := &nodes[i]
		if n.Op == "str" || n.Op == "attr" {
			n.S = p.names.intern(n.S)
		}
		p.internNames(n.Args)
	}
}

func (b *builder) buildFunctions() {
	for number := range b.m.functions {
		b.function(number)
	}
}

// function returns the function of that number, and builds it if this is its first use.
func (b *builder) function(number int) *function {
	const maxLocals = 1 << 16
	if !b.within("function", number, len(b.m.functions)) {
		return &function{}
	}
	f, d := b.m.functions[number], &b.program.source.Functions[number]
	if f != nil {
		if f.run == nil {
			b.fail("function %d is recursive", number)
		}
		return f
	}
	if !b.within("count of locals", d.Locals, maxLocals) || !b.within("count of parameters", d.Params, d.Locals+1) {
		return &function{}
	}
	f = &function{locals: make([]Value, d.Locals), params: d.Params, cost: costOf(d.Body) + d.Locals + 1}
	b.m.functions[number] = f
	inner := builder{m: b.m, program: b.program, locals: f.locals, yields: d.Yields, err: b.err}
	f.run = inner.body(d.Body)
	b.err = inner.err
	return f
}

// costOf returns what it costs to run each of the nodes once.
func costOf(nodes []node) int {
	cost := valueCost * len(nodes)
	for i := range nodes {
		cost += costOf(nodes[i].Args)
	}
	return cost
}

func (b *builder) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *builder) within(what string, number, limit int) bool {
	if number < 0 || number >= limit {
		b.fail("the %s %d is out of range", what, number)
		return false
	}
	return true
}

const many = math.MaxInt

// takes checks how many arguments a node has.
func (b *builder) takes(n *node, least, most int) bool {
	if len(n.Args) < least || len(n.Args) > most {
		b.fail("%s %q cannot take %d arguments", n.Op, n.S, len(n.Args))
		return false
	}
	return true
}

// arities has the least and most arguments of the nodes that cannot take any number.
var arities = map[string][2]int{
	"index": {2, 2}, "slice": {3, 3}, "attr": {1, 1}, "binary": {2, 2}, "unary": {1, 1}, "compare": {2, many},
	"and": {1, many}, "or": {1, many}, "choose": {3, 3}, "assign": {2, many}, "update": {2, 2}, "if": {3, 3},
	"for": {3, 3}, "return": {1, 1}, "yield": {1, 1}, "eval": {1, 1},
}

func (b *builder) wellFormed(n *node) bool {
	arity, limited := arities[n.Op]
	return !limited || b.takes(n, arity[0], arity[1])
}

func (b *builder) local(n *node) *Value {
	if !b.within("local", n.N, len(b.locals)) {
		return new(Value)
	}
	return &b.locals[n.N]
}
