package aggregate

import (
	"fmt"
	"time"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/keyed/timers"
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
		if !s.perWindow {
			c.state.expiry.Set(keyVariable{c.key, s.name}, v.expires)
		}
	}
	variables[s.name] = v
	return v.value.(*T)
}

// Clear frees the variable for the firing's key or window.
func (s State[T]) Clear(c *Context) {
	variables := s.scope(c)
	if s.perWindow {
		delete(variables, s.name)
	} else {
		c.state.drop(keyVariable{c.key, s.name})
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
	changed map[string]bool
	// expiry leaves out the variables of windows, which go with them.
	expiry timers.Named[keyVariable]
}

type keyVariable struct{ key, name string }

func newStateStore(descriptors []stateDescriptor, plan Plan) (*stateStore, error) {
	store := &stateStore{descriptors: map[string]stateDescriptor{}, keys: map[string]scope{}, windows: map[Slot]scope{}}
	if plan.Durable {
		store.changed = map[string]bool{}
	}
	for _, d := range descriptors {
		_, taken := store.descriptors[d.name]
		switch {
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

func (s *stateStore) drop(v keyVariable) {
	s.expiry.Delete(v)
	s.touch(v.key)
	delete(s.keys[v.key], v.name)
	if len(s.keys[v.key]) == 0 {
		delete(s.keys, v.key)
	}
}

// expire frees the variables of keys whose time to live is over.
func (s *stateStore) expire(now time.Time) {
	for {
		v, found := s.expiry.Next(now.UnixMilli())
		if !found {
			return
		}
		s.drop(v)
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

func (s *stateStore) loadKey(key string, blob []byte) error {
	if err := loadScope(s, s.keys, key, blob); err != nil {
		return err
	}
	for name, v := range s.keys[key] {
		if v.expires != 0 {
			s.expiry.Set(keyVariable{key, name}, v.expires)
		}
	}
	return nil
}

// loadScope passes over variables that the function no longer declares.
func loadScope[K comparable](s *stateStore, scopes map[K]scope, key K, blob []byte) error {
	if len(blob) == 0 {
		return nil
	}
	saved, err := scopeCodec.Load(blob)
	if err != nil {
		return err
	}
	for name, v := range saved {
		descriptor, declared := s.descriptors[name]
		if !declared {
			continue
		}
		value, err := descriptor.load(v.blob)
		if err != nil {
			return err
		}
		scopeIn(scopes, key)[name] = variable{value, v.expires}
	}
	return nil
}
