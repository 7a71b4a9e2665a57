package machine

// operand is an expression that may be a fixed item of a tuple in a local, such as acc[0], which is read with no call.
type operand struct {
	expression
	holder *Value
	index  uint64
}

func (b *builder) operand(n *node) operand {
	o := operand{expression: b.expression(n), holder: new(Value)}
	if b.err == nil && n.Op == "index" && n.Args[0].Op == "local" && n.Args[1].Op == "int" {
		o.holder, o.index = b.local(&n.Args[0]), b.expression(&n.Args[1]).get().bits
	}
	return o
}

// peek returns where the value is, or nil if the expression must run.
func (o *operand) peek() *Value {
	if o.holder.kind == KindTuple && o.index < o.holder.bits {
		return &o.holder.tuple()[o.index]
	}
	return o.place
}

// application is a binary operator with its operands.
type application struct {
	m           *Machine
	operate     operator
	left, right operand
}

func (b *builder) binary(n *node) func() Value {
	o := &application{b.m, b.operator(n.S), b.operand(&n.Args[0]), b.operand(&n.Args[1])}
	isSum := n.S == "+"
	return func() Value {
		var x, y Value
		place := o.left.peek()
		if place != nil {
			x = *place
		} else {
			x = o.left.run()
		}
		place = o.right.peek()
		if place != nil {
			y = *place
		} else {
			y = o.right.run()
		}
		if isSum {
			sum, ok := quickSum(x, y)
			if ok {
				return Value{kind: x.kind, bits: sum}
			}
		}
		return o.operate(o.m, x, y)
	}
}
