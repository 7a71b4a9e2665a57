package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// inlineBytes is the longest identity that an entry holds whole.
const inlineBytes = 23

// An entry is a key in an index. A short key is compared without leaving the entry, which matters
// once the keys outgrow the processor's caches.
type entry struct {
	// head has the identity's first bytes, and last its length, or 255 if it is longer than inlineBytes.
	head [3]uint64
	hash uint32
	// taken is one more than the key's ID, or 0 for a free place.
	taken uint32
}

var (
	seed = maphash.MakeSeed()
	// salts keep chosen keys from colliding.
	salts = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()}
	// padding must follow every identity in memory.
	padding [inlineBytes + 1]byte
)

// set fills in everything but taken.
func (e *entry) set(identity []byte) {
	padded, bitsLeft := identity[:len(padding)], 8*min(len(identity), inlineBytes)
	for i := range e.head {
		// A shift by 64 or more gives 0, and so a mask of all ones.
		e.head[i] = binary.LittleEndian.Uint64(padded[8*i:]) & (1<<uint(max(0, bitsLeft-64*i)) - 1)
	}
	if len(identity) > inlineBytes {
		e.head[2], e.hash = e.head[2]|255<<56, uint32(maphash.Bytes(seed, identity))
		return
	}
	e.head[2] |= uint64(len(identity)) << 56
	e.hash = uint32(mix(mix(e.head[0]^salts[0], e.head[1]^salts[1]), e.head[2]^salts[2]))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func (e *entry) isLong() bool { return e.head[2]>>56 == 255 }

// An index is a hash table with linear probing. Its length is a power of two.
type index []entry

// find returns the place of an entry's key, or the free place where it belongs.
func (x index) find(e *entry, identity []byte, identities []string) int {
	for at := int(e.hash) & (len(x) - 1); ; at = (at + 1) & (len(x) - 1) {
		if found := &x[at]; found.taken == 0 || found.hash == e.hash && found.head[0] == e.head[0] && found.head[1] == e.head[1] && found.head[2] == e.head[2] &&
			(!e.isLong() || identities[found.taken-1] == string(identity)) {
			return at
		}
	}
}

// remove frees a place, and moves back the entries that had to pass it.
func (x index) remove(hole int) {
	mask := len(x) - 1
	for at := (hole + 1) & mask; x[at].taken != 0; at = (at + 1) & mask {
		if (at-int(x[at].hash))&mask >= (at-hole)&mask {
			x[hole], hole = x[at], at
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
