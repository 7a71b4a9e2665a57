package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/transom/transom/internal/paged"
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

func load(bytes []byte) uint64 { return binary.LittleEndian.Uint64(bytes) }

// set fills in everything but taken.
func (e *entry) set(identity []byte) {
	padded := identity[:len(padding)]
	e.setShort(load(padded), load(padded[8:]), load(padded[16:]), min(len(identity), inlineBytes))
	if len(identity) > inlineBytes {
		e.head[2] |= 255 << 56
		e.hash = uint32(maphash.Bytes(seed, identity))
	}
}

// masks keeps, for each length, the bytes of three words that an identity covers.
var masks = func() (masks [inlineBytes + 1][3]uint64) {
	for length := range masks {
		for i := range length {
			masks[length][i/8] |= 0xFF << (i % 8 * 8)
		}
	}
	return masks
}()

// setShort is set for an identity that three words start with.
func (e *entry) setShort(a, b, c uint64, length int) {
	mask := &masks[length]
	a &= mask[0]
	b &= mask[1]
	c = c&mask[2] | uint64(length)<<56
	e.head[0] = a
	e.head[1] = b
	e.head[2] = c
	e.hash = uint32(mix(mix(a^salts[0], b^salts[1]), c^salts[2]))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func (e *entry) isLong() bool { return e.head[2]>>56 == 255 }

// An index is a hash table with linear probing. Its length is a power of two.
type index []entry

// find returns the place of an entry's key, or the free place where it belongs.
func (x index) find(e *entry, identity []byte, identities *paged.Array[string]) int {
	for at := int(e.hash) & (len(x) - 1); ; at = (at + 1) & (len(x) - 1) {
		if found := &x[at]; found.taken == 0 || found.hash == e.hash && found.head[0] == e.head[0] && found.head[1] == e.head[1] && found.head[2] == e.head[2] &&
			(!e.isLong() || *identities.At(found.taken - 1) == string(identity)) {
			return at
		}
	}
}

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
