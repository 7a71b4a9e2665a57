package columnar

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

const (
	julianDayOfEpoch = 2_440_588
	microsPerDay     = 86_400_000_000
	nanosPerMicro    = 1000
)

// splitInt96 returns a time's microseconds since the epoch, and the nanoseconds after those. The sum may
// wrap, which undoes the same wrap in Spark for the last years that it can write.
func splitInt96(value parquet.Int96) (micros, nanos int64) {
	nanos = int64(binary.LittleEndian.Uint64(value[:8]))
	days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianDayOfEpoch
	return days*microsPerDay + nanos/nanosPerMicro, nanos % nanosPerMicro
}

// isFar reports whether a time is out of the reach of nanoseconds.
func isFar(value parquet.Int96) bool {
	micros, nanos := splitInt96(value)
	const reach = math.MaxInt64 / nanosPerMicro
	sum := micros*nanosPerMicro + nanos
	return micros > reach || micros < -reach-1 || (micros < 0) != (sum < 0) && micros != 0
}

func int96Times(values []parquet.Int96, valid *memory.Buffer, unit arrow.TimeUnit) (*memory.Buffer, error) {
	times := make([]int64, len(values))
	for i, value := range values {
		micros, nanos := splitInt96(value)
		switch {
		case valid != nil && !bitutil.BitIsSet(valid.Bytes(), i):
		case unit == arrow.Microsecond:
			times[i] = micros
		case isFar(value):
			return nil, errors.New("it has a time before 1677 or after 2262, and the job began with this column in nanoseconds; start again with a new checkpoint folder")
		default:
			times[i] = micros*nanosPerMicro + nanos
		}
	}
	return memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(times)), nil
}

// hasFarTimes reads an INT96 leaf through, since its statistics mean nothing. Damage is left for the reading of rows to report.
func hasFarTimes(reader *file.Reader, leaf int) (found bool) {
	const step = 4096
	values := make([]parquet.Int96, step)
	definitions := make([]int16, step)
	repetitions := make([]int16, step)
	_ = Guard(func() error {
		for group := 0; group < reader.NumRowGroups() && !found; group++ {
			column, err := reader.RowGroup(group).Column(leaf)
			for err == nil && !found && column.HasNext() {
				var present int
				_, present, err = column.(*file.Int96ColumnChunkReader).ReadBatch(step, values, definitions, repetitions)
				found = slices.ContainsFunc(values[:present], isFar)
			}
		}
		return nil
	})
	return found
}
