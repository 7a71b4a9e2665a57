package keys_test

import (
	"context"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/keyed/keys"
)

func keysOf(t *testing.T, of arrow.DataType, json string) arrow.Record {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(json))
	require.NoError(t, err)
	return recordOf(column)
}

func recordOf(column arrow.Array) arrow.Record {
	return columns.Record([]string{"k"}, []arrow.Array{column}, column.Len())
}

func binaries(values ...string) arrow.Array {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	builder.AppendStringValues(values, nil)
	return builder.NewArray()
}

// A keeper stands for a window function with state for each key.
type keeper struct {
	aggregate.Instance
	changed, restored map[string][]byte
}

func (k *keeper) Snapshot(context.Context, []aggregate.Slot) (aggregate.Snapshot, error) {
	return aggregate.Snapshot{Keys: k.changed}, nil
}

func (k *keeper) Restore(_ context.Context, _ []aggregate.Slot, snapshot aggregate.Snapshot) error {
	maps.Copy(k.restored, snapshot.Keys)
	return nil
}

// A run has a table whose keys each hold a number.
type run struct {
	*keys.Table
	keeper
	held map[keys.ID]int
}

func newRun(schema *arrow.Schema) *run {
	r := &run{keys.NewTable(schema), keeper{changed: map[string][]byte{}, restored: map[string][]byte{}}, map[keys.ID]int{}}
	r.Track()
	return r
}

func (r *run) save(t *testing.T, folder string) {
	var changes checkpoint.Changes
	require.NoError(t, keys.Save(t.Context(), r.Table, r, &changes, func(id keys.ID) (int, []aggregate.Slot, bool) { return r.held[id], nil, true }))
	store, _, err := checkpoint.Open(folder)
	require.NoError(t, err)
	require.NoError(t, store.Commit(checkpoint.Manifest{}, &changes))
	require.NoError(t, store.Close())
}

func resume(t *testing.T, folder string, schema *arrow.Schema) (*run, error) {
	saved, err := checkpoint.Read(folder)
	require.NoError(t, err)
	r := newRun(schema)
	return r, keys.Load(t.Context(), r.Table, r, saved.State[0], func(id keys.ID, number int) ([]aggregate.Slot, error) {
		r.held[id] = number
		return nil, nil
	})
}

// store saves a run in which each key holds its row's number, from 1.
func store(t *testing.T, record arrow.Record) (folder string) {
	r := newRun(record.Schema())
	for row, id := range r.Lookup(nil, record, int(record.NumRows())) {
		r.held[id] = row + 1
		r.changed[r.Identity(id)] = []byte{byte(row + 1)}
	}
	folder = t.TempDir()
	r.save(t, folder)
	return folder
}

func TestAStoredKeyIsTheEqualKeyOfItsNewType(t *testing.T) {
	floats := arrow.PrimitiveTypes.Float64
	for name, c := range map[string]struct{ was, is arrow.Record }{
		"decimal":      {keysOf(t, floats, `[2, -2.5, 0.30000000000000004, null]`), keysOf(t, decimal.Type(10, 2), `["2", "-2.5", "0.3", null]`)},
		"wide decimal": {keysOf(t, floats, `[1e40, 7]`), keysOf(t, decimal.Type(50, 0), `["1e40", "7"]`)},
		"float32":      {keysOf(t, floats, `[0.10000000149011612, 3]`), keysOf(t, arrow.PrimitiveTypes.Float32, `[0.1, 3]`)},
		"uint64":       {keysOf(t, arrow.PrimitiveTypes.Int64, `[7]`), keysOf(t, arrow.PrimitiveTypes.Uint64, `[7]`)},
		"nested":       {keysOf(t, arrow.ListOf(floats), `[[1.5, 2]]`), keysOf(t, arrow.ListOf(decimal.Type(3, 1)), `[["1.5", "2"]]`)},
		"JSON":         {recordOf(binaries(`{"b": 1, "a": 2.0}`, `7`)), recordOf(dynamic.Wrap(binaries(`{"a":2,"b":1}`, `7`)))},
		"UUID": {
			keysOf(t, arrow.ListOf(arrow.PrimitiveTypes.Int64), `[[107,167,184,16,157,173,17,209,128,180,0,192,79,212,48,200]]`),
			keysOf(t, arrow.BinaryTypes.String, `["6ba7b810-9dad-11d1-80b4-00c04fd430c8"]`),
		},
	} {
		folder, rows := store(t, c.was), int(c.is.NumRows())
		for range 2 { // The second finds what the first has saved, and nothing else.
			r, err := resume(t, folder, c.is.Schema())
			require.NoError(t, err, name)
			for row, id := range r.Lookup(nil, c.is, rows) {
				require.Equal(t, row+1, r.held[id], name)
				require.Equal(t, []byte{byte(row + 1)}, r.restored[r.Identity(id)], name)
			}
			require.Len(t, r.held, rows, name)
			require.Len(t, r.restored, rows, name)
			r.save(t, folder)
		}
	}
}

func TestStoredKeysThatBecomeEqualBothKeepTheirState(t *testing.T) {
	folder := store(t, keysOf(t, arrow.PrimitiveTypes.Float64, `[0.3, 0.30000000000000004]`))
	for range 2 {
		r, err := resume(t, folder, keysOf(t, decimal.Type(3, 1), `[]`).Schema())
		require.NoError(t, err)
		require.Len(t, r.held, 2)
		for id, number := range r.held {
			require.Equal(t, "0.3", r.Record(id).Column(0).ValueStr(0))
			require.Equal(t, []byte{byte(number)}, r.restored[r.Identity(id)])
		}
		r.save(t, folder)
	}
}

func TestAStoredKeyThatItsNewTypeCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct {
		was arrow.Record
		is  arrow.DataType
	}{
		{keysOf(t, arrow.PrimitiveTypes.Float64, `["NaN"]`), decimal.Type(3, 1)},
		{keysOf(t, arrow.PrimitiveTypes.Float64, `[100]`), decimal.Type(3, 1)},
		{keysOf(t, arrow.PrimitiveTypes.Int64, `[-1]`), arrow.PrimitiveTypes.Uint64},
		{keysOf(t, arrow.ListOf(arrow.PrimitiveTypes.Uint8), `[[1]]`), arrow.BinaryTypes.String},
	} {
		_, err := resume(t, store(t, c.was), keysOf(t, c.is, `[]`).Schema())
		require.ErrorContains(t, err, cells.Advice)
	}
}

func TestEqualNumbersAreOneKeyAndOthersAreNot(t *testing.T) {
	floats := array.NewFloat32Builder(memory.DefaultAllocator)
	floats.AppendValues([]float32{0, float32(math.Copysign(0, -1)), float32(math.NaN()), math.Float32frombits(0xFFC00001)}, nil)
	require.Equal(t, []keys.ID{0, 0, 1, 1}, keys.NewTable(nil).Lookup(nil, recordOf(floats.NewArray()), 4))

	numbers := dynamic.Wrap(binaries(
		"0.123456789012345678901", "0.1234567890123456789010", "0.123456789012345678902",
		"9007199254740993", "9007199254740993.0", "9007199254740992",
		`{"b": 1.0, "a": [1.00000000000000000001, "1.00000000000000000000"]}`, `{"a":[1.00000000000000000001,"1.00000000000000000000"],"b":1}`,
		"0.1", "0.10000000000000001", "0.100000000000000000000",
	))
	require.Equal(t, []keys.ID{0, 0, 1, 2, 2, 3, 4, 4, 5, 5, 5}, keys.NewTable(nil).Lookup(nil, recordOf(numbers), numbers.Len()))
}
