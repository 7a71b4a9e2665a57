package pickle

// A memo holds the places of what a pickle has already written. Most pickles have so little that a search beats a map.
type memo[K comparable] struct {
	few  []remembered[K]
	many map[K]int
}

type remembered[K comparable] struct {
	key   K
	place int
}

func (m *memo[K]) find(key K) (place int, found bool) {
	for i := range m.few {
		if m.few[i].key == key {
			return m.few[i].place, true
		}
	}
	if m.many == nil {
		return 0, false
	}
	place, found = m.many[key]
	return place, found
}

func (m *memo[K]) add(key K, place int) {
	const few = 16
	if len(m.few) < few {
		m.few = append(m.few, remembered[K]{key, place})
		return
	}
	if m.many == nil {
		m.many = map[K]int{}
	}
	m.many[key] = place
}

func (m *memo[K]) reset() {
	clear(m.few)
	m.few = m.few[:0]
	m.many = nil
}
