package ability

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"
)

// These are looked for with Find, since they say where rows come from and go, whatever a wrapper does with the rows.
type (
	// An Origin is a source that names its files or its topic. The name holds no secret.
	Origin interface{ Origin() string }
	// A Coverer is a source that finds its files by a pattern or in a folder.
	Coverer interface{ Covers(path string) bool }
	// A Targeter is a sink that says where it writes, as in an operator.Output.
	Targeter interface {
		Target() (target string, isOccupied bool)
	}
	// A Recogniser is a Targeter that can tell whether its target holds what an output had written, given that one's saved state.
	Recogniser interface{ Recognises(state []byte) bool }
)

// A Resting source may be one that can be opened and read with no effect. It counts only on the source itself.
type Resting interface{ IsAtRest() bool }

// These count only on the sink itself, since they say what may be given to it, and a wrapper gets that first.
type (
	// A TextWriter may be able to write a value of any type in any column.
	TextWriter interface{ WritesText() bool }
	// A Checker can tell, with no effect, that it would refuse some columns.
	Checker interface {
		CheckColumns(schema *arrow.Schema) error
	}
	// A WholeWriter may be unable to deliver any row before the run ends.
	WholeWriter interface{ DeliversOnlyAtEnd() bool }
)

// These are what the writer of an open sink can do.
type (
	// A ConcurrentWriter may be written to while other runs of the process have its sink open.
	ConcurrentWriter interface{ Concurrent() }
	// A TransactionalWriter may be writing in a transaction that only a checkpoint commits.
	TransactionalWriter interface{ InTransaction() bool }
	// A ConfirmedWriter is an operator.Confirmer. Its state is its run's own, so each part of a Kafka group may have one.
	ConfirmedWriter interface{ ConfirmCheckpoint() error }
	// A TimedWriter is given its rows with their event times, in place of Write, if the stream has them.
	TimedWriter interface {
		WriteTimed(ctx context.Context, record arrow.Record, times []int64) error
	}
)
