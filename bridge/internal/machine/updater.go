package machine

import "slices"

// Updater is a shortcut for Get, Call and Put, for a function that does arithmetic on an accumulator of numbers and
// keeps its shape. It records the paths that calls take as code on the Store's own words, with a guard wherever
// another call could differ. One goroutine at a time may use it and its Store.
type Updater struct {
	program   *Program
	entry     Entry
	store     *Store
	signature Signature
	routines  [64]*routine // by the shape of the accumulator
}

// Signature says how a function takes and gives its accumulator.
type Signature struct {
	AccumulatorFirst bool // or else it is the last argument
	InPlace          bool // the function changes the accumulator, and its result is ignored
}

// NewUpdater returns an Updater of the store's accumulators by an entry of the program.
func NewUpdater(program *Program, entry Entry, store *Store, signature Signature) *Updater {
	return &Updater{program: program, entry: entry, store: store, signature: signature}
}

// Update calls the function on the slot's accumulator and the other arguments, and stores the next accumulator.
// If it has no shortcut it does nothing and reports false, and the caller goes the long way.
func (u *Updater) Update(slot int, args []Value) bool {
	id := u.store.shapeAt(slot)
	if id == noShape || int(id) >= len(u.routines) || len(args)+1 != u.entry.Params {
		return false
	}
	r := u.routines[id]
	if r == nil {
		r = &routine{shape: u.store.shapes.all[id]}
		u.routines[id] = r
	}
	failed := r.run(u.store.words(slot, r.shape), args)
	if failed == nil {
		return true
	}
	failed.misses++
	if failed.op.isGuard() && failed.misses&(failed.misses-1) == 0 { // ever more rarely, since some paths can never be recorded
		r.attach(failed, u.trace(r, slot, args))
	}
	return false
}

// attach makes a path the alternative to a guard, if it has the same steps up to there.
func (r *routine) attach(guard *step, path []step) {
	const maxSteps = 4096
	shared := len(guard.before)
	if len(path) <= shared || r.steps+len(path) > maxSteps || !slices.EqualFunc(path[:shared], guard.before, sameAction) {
		return
	}
	for i := range path {
		path[i].before = path[:i]
	}
	guard.otherwise = path[shared:]
	r.steps += len(path)
}

func sameAction(a, b step) bool { return a.action == b.action }
