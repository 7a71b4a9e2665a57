package gocodec_test

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint/gocodec"
)

func save[T any](t *testing.T, value T) (gocodec.Codec[T], []byte, error) {
	codec, err := gocodec.New[T]()
	require.NoError(t, err)
	saved, err := codec.Save(&value)
	return codec, saved, err
}

type node struct {
	next  *node
	value int
}

func TestALongListNeedsNoDeepStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	var list *node
	for i := range 50_000 {
		list = &node{list, i}
	}
	codec, saved, err := save(t, list)
	require.NoError(t, err)
	loaded, err := codec.Load(saved)
	require.NoError(t, err)
	for ; list != nil; list, loaded = list.next, loaded.next {
		require.Equal(t, list.value, loaded.value)
	}
}

type (
	tree   map[string]tree
	nest   []nest
	parent struct{ children map[int]*parent }
)

func TestOnlyACycleWithNoPointerIsAnError(t *testing.T) {
	object, list := tree{}, nest{nil}
	object["self"], list[0] = object, list
	_, _, err := save(t, object)
	require.ErrorContains(t, err, "contains itself")
	_, _, err = save(t, list)
	require.ErrorContains(t, err, "contains itself")

	family := make([]*parent, 20_000)
	for i := range family {
		children := map[int]*parent{}
		children[0] = &parent{children}
		family[i] = &parent{children}
	}
	codec, saved, err := save(t, family)
	require.NoError(t, err)
	loaded, err := codec.Load(saved)
	require.NoError(t, err)
	child := loaded[len(loaded)-1].children[0]
	require.Same(t, child, child.children[0])
}

type brittle struct{ breaks bool }

func (b brittle) MarshalBinary() ([]byte, error) {
	if b.breaks {
		panic("cannot save")
	}
	return nil, nil
}

func (*brittle) UnmarshalBinary([]byte) error { panic("cannot load") }

func TestAPanicInAUsersCoderIsAnError(t *testing.T) {
	_, _, err := save(t, brittle{true})
	require.ErrorContains(t, err, "panic: cannot save")
	codec, saved, err := save(t, brittle{})
	require.NoError(t, err)
	_, err = codec.Load(saved)
	require.ErrorContains(t, err, "panic: cannot load")
}

type varied struct {
	small   int8
	flag    bool
	text    *string
	number  *float64
	lists   [][]string
	blocks  [][500]int64
	nothing []struct{}
	times   map[string]time.Time
	loose   map[string]any
}

func TestDamagedBytesAreAnErrorAndNeverAPanic(t *testing.T) {
	value := varied{
		-3, true, new("a"), new(1.5), [][]string{{"b"}, nil, {}}, nil, make([]struct{}, 3),
		map[string]time.Time{"c": time.Unix(5, 0).UTC()}, map[string]any{"d": []any{int64(1), "e", nil}},
	}
	codec := gocodec.NewForRows[varied]()
	saved, err := codec.Save(&value)
	require.NoError(t, err)
	loaded, err := codec.Load(saved)
	require.NoError(t, err)
	require.Equal(t, value, loaded)

	for length := range len(saved) {
		_, err := codec.Load(saved[:length])
		require.Error(t, err)
	}
	_, err = codec.Load(append(slices.Clone(saved), 0))
	require.ErrorContains(t, err, "damaged")
	random := rand.New(rand.NewPCG(1, 2))
	for at := 4; at < len(saved); at++ {
		for range 50 {
			number := binary.AppendUvarint(nil, random.Uint64()>>random.IntN(64))
			if _, err := codec.Load(slices.Concat(saved[:at], number, saved[at+1:])); err != nil {
				require.NotContains(t, err.Error(), "panic")
			}
		}
	}
}
