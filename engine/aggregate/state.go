package aggregate

import (
	"fmt"
	"maps"
	"time"

	"github.com/transom/transom/internal/gocodec"
	"github.com/transom/transom/window"
)

// State is a variable that a Go window function keeps between firings. T may be a single value, a
// slice, a map or an accumulator. Pass the State to Process as an option.
type State[T any] struct{ stateDescriptor }

type stateDescriptor struct {
	name      string
	perWindow bool
	ttl       time.Duration
	codecErr  error
	save      func(any) ([]byte, error)
	load      func([]byte) (any, error)
}

// KeyState declares a variable for each key, which outlives the key's windows.
func KeyState[T any](name string) State[T] {
	codec, err := gocodec.New[T]()
	return State[T]{stateDescriptor{
		name: name, codecErr: err,
		save: func(value any) ([]byte, error) { return codec.Save(value.(*T)) },
		load: func(blob []byte) (any, error) {
			value, err := codec.Load(blob)
			return &value, err
		},
	}}
}

// WindowState declares a variable for each key and window. Sessions cannot have one.
func WindowState[T any](name string) State[T] {
	state := KeyState[T](name)
	state.perWindow = true
	return state
}

// TTL makes the variable start again from zero once it has not been used for d, by the run's clock.
func (s State[T]) TTL(d time.Duration) State[T] {
	s.ttl = d
	return s
}

func (s State[T]) adjust(settings *windowSettings) {
	settings.states = append(settings.states, s.stateDescriptor)
}

// Of returns the variable for the firing's key or window. It is zero at first.
func (s State[T]) Of(c *Context) *T {
	variables := s.scope(c)
	v := variables[s.name]
	if v.value == nil || v.expired(c.Now) {
		v.value = new(T)
	}
	if s.ttl > 0 {
		v.expires = c.Now.Add(s.ttl).UnixMilli()
		c.state.usesSinceSweep++
	}
	variables[s.name] = v
	return v.value.(*T)
}

// Clear frees the variable for the firing's key or window.
func (s State[T]) Clear(c *Context) {
	delete(s.scope(c), s.name)
	if len(c.state.keys[c.key]) == 0 {
		delete(c.state.keys, c.key)
	}
}

func (s State[T]) scope(c *Context) scope {
	if _, declared := c.state.descriptors[s.name]; !declared {
		panic(fmt.Sprintf("the state %q was not passed to aggregate.Process", s.name))
	}
	if s.perWindow {
		return scopeIn(c.state.windows, c.slot)
	}
	c.state.touch(c.key)
	return scopeIn(c.state.keys, c.key)
}

// A scope is the variables of one key or window.
type scope map[string]variable

type variable struct {
	value   any
	expires int64 // 0 for never
}

func (v variable) expired(now time.Time) bool { return v.expires != 0 && v.expires <= now.UnixMilli() }

func scopeIn[K comparable](scopes map[K]scope, key K) scope {
	if scopes[key] == nil {
		scopes[key] = scope{}
	}
	return scopes[key]
}

type stateStore struct {
	descriptors map[string]stateDescriptor
	keys        map[string]scope
	windows     map[Slot]scope
	// changed holds the keys that the next snapshot must save. It is nil unless the plan is durable.
	changed        map[string]bool
	usesSinceSweep int
}

func newStateStore(descriptors []stateDescriptor, plan Plan) (*stateStore, error) {
	store := &stateStore{descriptors: map[string]stateDescriptor{}, keys: map[string]scope{}, windows: map[Slot]scope{}}
	if plan.Durable {
		store.changed = map[string]bool{}
	}
	for _, d := range descriptors {
		switch _, taken := store.descriptors[d.name]; {
		case taken:
			return nil, fmt.Errorf("two states are named %q", d.name)
		case d.perWindow && plan.Windows == window.KindSession:
			return nil, fmt.Errorf("%q is per-window state, which sessions cannot keep because they merge; use KeyState", d.name)
		case plan.Durable && d.codecErr != nil:
			return nil, fmt.Errorf("%q: %w", d.name, d.codecErr)
		}
		store.descriptors[d.name] = d
	}
	return store, nil
}

func (s *stateStore) touch(key string) {
	if s.changed != nil {
		s.changed[key] = true
	}
}

// sweep frees expired variables, seldom enough that its cost follows their use.
func (s *stateStore) sweep(now time.Time) {
	if s.usesSinceSweep <= len(s.keys)/2 {
		return
	}
	s.usesSinceSweep = 0
	for key, variables := range s.keys {
		maps.DeleteFunc(variables, func(_ string, v variable) bool { return v.expired(now) })
		if len(variables) == 0 {
			delete(s.keys, key)
			s.touch(key)
		}
	}
}

type savedVariable struct {
	blob    []byte
	expires int64
}

var scopeCodec, _ = gocodec.New[map[string]savedVariable]()

func (s *stateStore) save(variables scope) ([]byte, error) {
	if len(variables) == 0 {
		return nil, nil
	}
	saved := map[string]savedVariable{}
	for name, v := range variables {
		blob, err := s.descriptors[name].save(v.value)
		if err != nil {
			return nil, err
		}
		saved[name] = savedVariable{blob, v.expires}
	}
	return scopeCodec.Save(&saved)
}

func (s *stateStore) saveChangedKeys() (map[string][]byte, error) {
	blobs := map[string][]byte{}
	for key := range s.changed {
		var err error
		if blobs[key], err = s.save(s.keys[key]); err != nil {
			return nil, err
		}
	}
	clear(s.changed)
	return blobs, nil
}

// loadScope passes over variables that the function no longer declares.
func loadScope[K comparable](s *stateStore, scopes map[K]scope, key K, blob []byte) error {
	if len(blob) == 0 {
		return nil
	}
	saved, err := scopeCodec.Load(blob)
	for name, v := range saved {
		if descriptor, declared := s.descriptors[name]; declared && err == nil {
			var value any
			value, err = descriptor.load(v.blob)
			scopeIn(scopes, key)[name] = variable{value, v.expires}
		}
	}
	return err
}
