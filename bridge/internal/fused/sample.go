package fused

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/proto/workerpb"
)

// Python also runs the firstRows that the host answers, before they are used, and then laterRows at each interval.
const (
	firstRows      = 256
	laterRows      = 16
	sampleInterval = 250 * time.Millisecond
)

type sampling struct {
	// checking is held while the first rows are compared, so that no batch passes them.
	checking sync.Mutex
	checked  int
	sampled  time.Time
}

// sample has Python repeat some rows of a part of the host's, if that is due.
func (c *Chain) sample(ctx context.Context, own *part) error {
	s := &c.hosting.sampling
	s.checking.Lock()
	defer s.checking.Unlock()
	switch {
	case len(own.rows) == 0:
	case s.checked < firstRows:
		rows := own.rows[:min(len(own.rows), firstRows-s.checked)]
		s.checked += len(rows)
		s.sampled = time.Now()
		return c.compare(ctx, own.input, rows)
	case time.Since(s.sampled) > sampleInterval:
		s.sampled = time.Now()
		c.goroutines.Go(func() {
			// A worker that cannot answer fails the next rows that need it.
			_ = panics.Guard(func() error { return c.compare(c.ctx, own.input, own.rows[:min(len(own.rows), laterRows)]) })
		})
	}
	return nil
}

// compare runs some rows in both ways, and turns compiling off if they differ.
func (c *Chain) compare(ctx context.Context, in input, rows []uint32) error {
	in, err := in.take(rows)
	if err != nil {
		return err
	}
	own, _ := c.hosting.run(in, machine.NewHeap(), c.givesObjects(), false)
	if len(own.rows) == 0 { // Only the worker can spell these values.
		return nil
	}
	own.input = in
	pythons := &part{rows: own.rows}
	if pythons.batch, err = c.batchOf(own); err != nil {
		return err
	}
	pythons.batch.Spell = true
	pythons.reply, err = c.firstLane().session.Send(ctx, &workerpb.Request{Kind: &workerpb.Request_Batch{Batch: pythons.batch}})(ctx)
	if err == nil {
		err = c.decode(pythons)
	}
	if err != nil {
		return err
	}
	function, difference := differ(own, pythons)
	if difference != "" && c.hosting.differs.CompareAndSwap(false, true) {
		compiled.WarnOfDifference(c.host, c.functions[function].Label, difference)
	}
	return nil
}

// differ returns the first function whose results differ, and how, or else no text.
func differ(own, pythons *part) (function int, difference string) {
	for i, ours := range own.gave {
		if i == len(pythons.gave) {
			return i, fmt.Sprint("Python raises ", pythons.fatal.Err)
		}
		theirs := pythons.gave[i]
		switch {
		case theirs.failures != nil:
			return i, fmt.Sprint("Python raises ", theirs.failures[0].Err)
		case !bytes.Equal(ours.verdicts, theirs.verdicts) || !slices.Equal(ours.parents, theirs.parents):
			return i, "Python gives other rows"
		}
		if difference = differentCell(ours.values, theirs.values); difference != "" {
			return i, difference
		}
	}
	return 0, differentCell(own.cells, pythons.cells)
}

func differentCell(ours, theirs arrow.Array) string {
	if ours == nil || theirs == nil {
		return ""
	}
	if !arrow.TypeEqual(ours.DataType(), theirs.DataType()) {
		ours, theirs = asDynamic(ours), asDynamic(theirs)
	}
	for row := range ours.Len() {
		if !areSame(ours, theirs, row) {
			return fmt.Sprintf("Python gives %s for %s", columns.DescribeCell(theirs, row), columns.DescribeCell(ours, row))
		}
	}
	return ""
}

func areSame(ours, theirs arrow.Array, row int) bool {
	if !dynamic.Is(ours.DataType()) {
		return bytes.Equal(cells.Exact(ours)(nil, row), cells.Exact(theirs)(nil, row))
	}
	our, their := ours.(*dynamic.Array).Cell(row), theirs.(*dynamic.Array).Cell(row)
	if !bytes.Equal(dynamic.JSON(our), dynamic.JSON(their)) {
		return false
	}
	// Equal values have several pickles, so both are written anew. Python's may name classes that this reader lacks.
	our, their = repickled(our), repickled(their)
	return our == nil || their == nil || bytes.Equal(our, their)
}

func repickled(cell []byte) []byte {
	value, ok := pickle.NewReader(pickle.NewClasses(nil)).Read(machine.NewHeap(), dynamic.Pickle(cell))
	if !ok {
		return nil
	}
	written, _ := new(pickle.Writer).Append(nil, value)
	return written
}
