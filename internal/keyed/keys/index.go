package keys

import "hash/maphash"

// An entry is a key in an index. It is small, since the index may have over three for each key.
type entry struct {
	hash uint32
	// taken is one more than the key's ID, or 0 for a free place.
	taken uint32
}

var seed = maphash.MakeSeed()

// prefixBytes is how many bytes of a short text's identity come before the text.
const prefixBytes = 2

// hashOf takes an identity's prefix apart, so that a text can be hashed where it lies.
func hashOf(identity string) uint32 {
	if len(identity) < prefixBytes {
		return hashOfParts(0, identity)
	}
	return hashOfParts(prefixOf(identity), identity[prefixBytes:])
}

func prefixOf(identity string) uint64 { return uint64(identity[0]) | uint64(identity[1])<<8 }

func hashOfParts(prefix uint64, rest string) uint32 {
	const odd = 0x9E3779B97F4A7C15
	mixed := (maphash.String(seed, rest) ^ prefix) * odd
	return uint32((mixed ^ mixed>>32) * odd >> 32) // One round would leave small integers side by side.
}

// An index is a hash table with linear probing. Its length is a power of two.
type index []entry

// seek returns the first place, from some place on, that is free or has a hash.
func (x index) seek(hash uint32, from int) int {
	at := from & (len(x) - 1)
	for x[at].taken != 0 && x[at].hash != hash {
		at = (at + 1) & (len(x) - 1)
	}
	return at
}

// likely returns the key that was first to have a hash, plus one, or 0.
func (x index) likely(hash uint32) (taken uint32) { return x[x.seek(hash, int(hash))].taken }

// remove frees a place, and moves back the entries that had to pass it.
func (x index) remove(hole int) {
	mask := len(x) - 1
	for at := (hole + 1) & mask; x[at].taken != 0; at = (at + 1) & mask {
		if (at-int(x[at].hash))&mask >= (at-hole)&mask {
			x[hole] = x[at]
			hole = at
		}
	}
	x[hole] = entry{}
}

func (x index) doubled() index {
	larger := make(index, 2*len(x))
	for _, e := range x {
		if e.taken != 0 {
			at := int(e.hash) & (len(larger) - 1)
			for larger[at].taken != 0 {
				at = (at + 1) & (len(larger) - 1)
			}
			larger[at] = e
		}
	}
	return larger
}
