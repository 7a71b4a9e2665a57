package keyed

import "github.com/transom/transom/internal/minheap"

// A Row is held by the host, as cells. Its key must keep a slot while it waits.
type Row struct {
	Key ID
	// Cells holds the row's arguments, in ArgBytes, and then whatever else the operator needs of it.
	ArgBytes int32
	Cells    string
}

// Args returns the cells of the row's arguments.
func (r Row) Args() string { return r.Cells[:r.ArgBytes] }

// Rest returns the cells that follow the arguments.
func (r Row) Rest() string { return r.Cells[r.ArgBytes:] }

// A WaitingRow is a Row with its time, and its order among the rows of that time.
type WaitingRow = minheap.Entry[Row]

// Waiting holds rows until their times. The zero value is empty.
type Waiting struct {
	heap minheap.Heap[Row]
}

// Len returns the number of rows.
func (w *Waiting) Len() int { return len(w.heap) }

// Hold adds a row.
func (w *Waiting) Hold(row WaitingRow) { w.heap.Push(row) }

// HasDue reports whether any row has the time now or an earlier one.
func (w *Waiting) HasDue(now int64) bool { return len(w.heap) > 0 && w.heap[0].Time <= now }

// Next removes the first row. There must be one.
func (w *Waiting) Next() WaitingRow { return w.heap.Pop() }

// ByKey returns each key's rows, in no particular order, to be saved with it.
func (w *Waiting) ByKey() map[ID][]WaitingRow {
	rows := map[ID][]WaitingRow{}
	for _, row := range w.heap {
		rows[row.Value.Key] = append(rows[row.Value.Key], row)
	}
	return rows
}
