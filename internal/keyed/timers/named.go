package timers

// Named is a Queue for owners that have no numbers. The zero value is empty.
type Named[Name comparable] struct {
	queue   Queue
	numbers map[Name]uint32
	names   []Name // by number
	free    []uint32
}

// Set gives a name a timer, in place of any that it has. Timers for one time come in no particular order.
func (n *Named[Name]) Set(name Name, time int64) {
	number, known := n.numbers[name]
	if !known {
		number = n.add(name)
	}
	n.queue.Set(number, time, 0)
}

func (n *Named[Name]) add(name Name) uint32 {
	number := uint32(len(n.names))
	if last := len(n.free) - 1; last >= 0 {
		number = n.free[last]
		n.free = n.free[:last]
		n.names[number] = name
	} else {
		n.names = append(n.names, name)
	}
	if n.numbers == nil {
		n.numbers = map[Name]uint32{}
	}
	n.numbers[name] = number
	return number
}

// Delete removes a name's timer, if it has one.
func (n *Named[Name]) Delete(name Name) {
	number, known := n.numbers[name]
	if !known {
		return
	}
	var none Name
	n.queue.Delete(number)
	delete(n.numbers, name)
	n.names[number] = none
	n.free = append(n.free, number)
}

// Next removes the first timer, if it is due at now or earlier.
func (n *Named[Name]) Next(now int64) (name Name, found bool) {
	number, _, found := n.queue.Next(now)
	if found {
		name = n.names[number]
		n.Delete(name)
	}
	return name, found
}
