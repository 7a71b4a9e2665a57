package paged

import "testing"

func TestEntriesStartAsZeroAndStayInPlace(t *testing.T) {
	var numbers Array[uint32]
	var places []*uint32
	for _, last := range []uint32{0, pageSize - 1, pageSize, 3, 5*pageSize + 7} {
		numbers.Cover(last)
		for i := uint32(len(places)); i <= last; i++ {
			if *numbers.At(i) != 0 {
				t.Fatalf("the new entry %d is %d", i, *numbers.At(i))
			}
			*numbers.At(i) = i + 1
			places = append(places, numbers.At(i))
		}
		if numbers.Len() != len(places) {
			t.Fatalf("the length is %d, not %d", numbers.Len(), len(places))
		}
	}
	for i, place := range places {
		if numbers.At(uint32(i)) != place || *place != uint32(i)+1 {
			t.Fatalf("entry %d has moved or changed", i)
		}
	}
}

func TestEntriesPopInReverseAndLeaveZeros(t *testing.T) {
	var numbers Array[int]
	const count = 2*pageSize + 1
	for n := range count {
		numbers.Push(n + 1)
	}
	for n := count; n > 0; n-- {
		if popped := numbers.Pop(); popped != n || numbers.Len() != n-1 {
			t.Fatalf("entry %d popped as %d and left %d", n, popped, numbers.Len())
		}
	}
	numbers.Cover(pageSize)
	if *numbers.At(pageSize) != 0 {
		t.Fatal("a popped entry has come back")
	}
}
