package columnar

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// Arrow has one table of codecs for the whole process. These additions only read what it would refuse, and write
// the same bytes, so a program that uses Arrow itself loses nothing. A codec that it registers later replaces them.
func init() {
	if _, err := compress.GetCodec(compress.Codecs.Lz4); err != nil {
		raw, _ := compress.GetCodec(compress.Codecs.Lz4Raw) // Arrow always has it.
		compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{raw})
	}
	snappy, _ := compress.GetCodec(compress.Codecs.Snappy)
	if whole, ok := snappy.(wholeCodec); ok {
		compress.RegisterCodec(compress.Codecs.Snappy, emptySnappy{whole})
	}
}

type wholeCodec interface {
	compress.Codec
	compress.ErrorCodec
	compress.StreamingCodec
}

// emptySnappy takes no bytes for no values, which is how Java writes a page of nulls in version 2.
type emptySnappy struct{ wholeCodec }

func (c emptySnappy) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 && len(dst) == 0 {
		return dst, nil
	}
	return c.wholeCodec.DecodeWithError(dst, src)
}

// hadoopLZ4 decodes Parquet's older LZ4, which Arrow lacks. Hadoop puts two sizes before each block,
// and other writers give the same name to one bare block.
type hadoopLZ4 struct{ compress.Codec }

func (c hadoopLZ4) Decode(dst, src []byte) []byte {
	if c.decodeFramed(dst, src) {
		return dst
	}
	return c.Codec.Decode(dst, src)
}

// decodeFramed reports whether src was blocks in Hadoop's form that fill dst.
func (c hadoopLZ4) decodeFramed(dst, src []byte) bool {
	const sizesBytes = 8
	for len(src) >= sizesBytes {
		plain := int(binary.BigEndian.Uint32(src))
		packed := int(binary.BigEndian.Uint32(src[4:]))
		src = src[sizesBytes:]
		if plain > len(dst) || packed > len(src) {
			return false
		}
		block, err := compress.Decode(c.Codec, dst[:plain], src[:packed])
		if err != nil || len(block) != plain {
			return false
		}
		dst = dst[plain:]
		src = src[packed:]
	}
	return len(src) == 0 && len(dst) == 0
}
