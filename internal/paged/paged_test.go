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
