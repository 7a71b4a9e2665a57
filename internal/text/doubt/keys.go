package doubt

import (
	"math"
	"slices"
	"sync"
)

// keyBits sets how many keys are remembered. A key gives way to a later one with the same slot.
const keyBits = 15

// Keys finds two spellings of one value among a column's keys, such as 1.1 and 1.10, in bounded memory.
type Keys struct {
	mutex sync.Mutex
	// usual has the values that came in their usual spelling, each with its top bit flipped, so that 0 is no value.
	usual []int64
	odd   []oddKey
	first FirstKeys
}

// mostFirstKeys bounds each list of FirstKeys, which many marks copy.
const mostFirstKeys = 256

// FirstKeys are the keys that a resumed run still knows from the rows that it skips. They are part of the stored format.
type FirstKeys struct {
	Usual []int64  `json:"usual,omitempty"`
	Odd   []oddKey `json:"odd,omitempty"`
}

// First returns the first keys that came.
func (k *Keys) First() FirstKeys {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return FirstKeys{Usual: slices.Clip(k.first.Usual), Odd: slices.Clip(k.first.Odd)}
}

// Recall remembers an earlier run's keys.
func (k *Keys) Recall(earlier FirstKeys) {
	if len(earlier.Usual)+len(earlier.Odd) == 0 {
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.allocate(len(earlier.Odd) > 0)
	for _, value := range earlier.Usual {
		k.rememberUsual(value)
	}
	for _, key := range earlier.Odd {
		if !k.odd[slotOf(key.Value)].holds(key.Value) {
			k.rememberOdd(key)
		}
	}
}

func (k *Keys) allocate(hasOdd bool) {
	if k.usual == nil {
		k.usual = make([]int64, 1<<keyBits)
	}
	if k.odd == nil && hasOdd {
		k.odd = make([]oddKey, 1<<keyBits)
	}
}

func (k *Keys) rememberUsual(value int64) {
	known := &k.usual[slotOf(value)]
	if len(k.first.Usual) < mostFirstKeys && *known == 0 {
		k.first.Usual = append(k.first.Usual, value)
	}
	*known = value ^ math.MinInt64
}

func (k *Keys) rememberOdd(key oddKey) {
	if len(k.first.Odd) < mostFirstKeys {
		k.first.Odd = append(k.first.Odd, key)
	}
	k.odd[slotOf(key.Value)] = key
}

type oddKey struct {
	Value    int64  `json:"value"`
	Spelling string `json:"spelling"`
}

// A Spelt is a cell that is not in its value's usual spelling.
type Spelt struct {
	Row  int
	Text []byte
}

// A Run is some rows of a column of keys.
type Run struct {
	// Values has a number for each row's value.
	Values []int64
	// Odd and Nulls are in the order of their rows.
	Odd   []Spelt
	Nulls []int
	// Usual gives the usual spelling of a row's value.
	Usual func(row int) string
}

// A Clash is a row whose key has been spelt in another way before.
type Clash struct {
	Row            int
	Earlier, Later string
}

func slotOf(value int64) uint64 { return uint64(value) * 0x9E3779B97F4A7C15 >> (64 - keyBits) }

// FindClash remembers the keys of a run, up to its first clash.
func (k *Keys) FindClash(run Run) (Clash, bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.allocate(len(run.Odd) > 0)
	odd := run.Odd
	nulls := run.Nulls
	for row, value := range run.Values {
		slot := slotOf(value)
		switch {
		case len(nulls) > 0 && nulls[0] == row:
			nulls = nulls[1:]
		case len(odd) > 0 && odd[0].Row == row:
			if earlier := k.noteOdd(run, odd[0]); earlier != "" {
				return Clash{row, earlier, string(odd[0].Text)}, true
			}
			odd = odd[1:]
		case k.odd != nil && k.odd[slot].holds(value) && k.odd[slot].Spelling != run.Usual(row):
			return Clash{row, k.odd[slot].Spelling, run.Usual(row)}, true
		default:
			k.rememberUsual(value)
		}
	}
	return Clash{}, false
}

func (o *oddKey) holds(value int64) bool { return o.Value == value && o.Spelling != "" }

// noteOdd returns another spelling that the cell's value has had, or "".
func (k *Keys) noteOdd(run Run, cell Spelt) (earlier string) {
	value := run.Values[cell.Row]
	slot := slotOf(value)
	known := &k.odd[slot]
	switch {
	case k.usual[slot] == value^math.MinInt64 && run.Usual(cell.Row) != string(cell.Text):
		return run.Usual(cell.Row)
	case !known.holds(value):
		k.rememberOdd(oddKey{value, string(cell.Text)})
	case known.Spelling != string(cell.Text):
		return known.Spelling
	}
	return ""
}
