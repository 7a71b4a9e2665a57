// Package pickle writes the machine's values as Python's pickles, and reads the pickles of such values.
package pickle

// The opcodes of protocol 5 that such values need, named as in pickletools.
const (
	opProto   = 0x80
	opFrame   = 0x95
	opStop    = '.'
	opMark    = '('
	opMemoize = 0x94
	opBinGet  = 'h'
	opLongGet = 'j'

	opNone         = 'N'
	opTrue         = 0x88
	opFalse        = 0x89
	opBinInt1      = 'K'
	opBinInt2      = 'M'
	opBinInt       = 'J'
	opLong1        = 0x8a
	opBinFloat     = 'G'
	opShortUnicode = 0x8c
	opBinUnicode   = 'X'

	opEmptyTuple = ')'
	opTuple      = 't'
	opTuple1     = 0x85
	opTuple2     = 0x86
	opTuple3     = 0x87
	opEmptyList  = ']'
	opAppend     = 'a'
	opAppends    = 'e'
	opEmptyDict  = '}'
	opSetItem    = 's'
	opSetItems   = 'u'

	opStackGlobal = 0x93
	opReduce      = 'R'
	opNewObj      = 0x81
	opBuild       = 'b'
)

const (
	protocol = 5
	// maxDepth is the deepest nesting that is followed, as in the machine.
	maxDepth = 64
)

// A global is something that a pickle finds by name.
type global struct{ module, name string }

var (
	restoreRow     = global{"transom.row", "_restore"}
	rowKind        = global{"transom.row", "RowKind"}
	restoreColumns = global{"transom._worker.shapes", "_restore_named"}
	// Python 3.11 pickles a member of an enum as an attribute of its class.
	getAttribute = global{"builtins", "getattr"}
)
