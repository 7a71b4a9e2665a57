package checkpoint

import (
	"encoding/binary"
	"errors"
)

// RunOwner owns the state that belongs to no node, such as that of the rejected output.
const RunOwner = 0

// A State holds values, by owner and key.
type State map[int]map[string][]byte

// Changes collects what has changed since the last checkpoint.
type Changes struct {
	// Owner is that of the next changes.
	Owner int
	data  []byte
}

// Put sets the value of a key, which is not empty. An empty value deletes the key.
func (c *Changes) Put(key string, value []byte) {
	c.data = binary.AppendUvarint(c.data, uint64(c.Owner))
	c.data = append(binary.AppendUvarint(c.data, uint64(len(key))), key...)
	c.data = append(binary.AppendUvarint(c.data, uint64(len(value))), value...)
}

// Drop deletes all of an owner's keys.
func (c *Changes) Drop(owner int) {
	c.Owner = owner
	c.Put("", nil)
}

var errMalformed = errors.New("its changes are malformed")

// replay folds changes into a state, whose values share their memory.
func replay(data []byte) (State, error) {
	state := State{}
	for len(data) > 0 {
		owner, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errMalformed
		}
		key, rest, err := cutField(data[size:])
		if err != nil {
			return nil, err
		}
		value, rest, err := cutField(rest)
		if err != nil {
			return nil, err
		}
		state.apply(int(owner), string(key), value)
		data = rest
	}
	return state, nil
}

func cutField(data []byte) (field, rest []byte, err error) {
	length, size := binary.Uvarint(data)
	if size <= 0 || length > uint64(len(data)-size) {
		return nil, nil, errMalformed
	}
	end := size + int(length)
	return data[size:end:end], data[end:], nil
}

func (s State) apply(owner int, key string, value []byte) {
	if s[owner] == nil {
		s[owner] = map[string][]byte{}
	}
	switch {
	case len(value) > 0:
		s[owner][key] = value
	case key == "":
		delete(s, owner)
	default:
		delete(s[owner], key)
	}
}
