package window

// A Watermark follows the times of one split's rows. After each row it is the greatest time seen,
// less the bound on disorder, less 1 ms.
type Watermark struct {
	// Bound is how far behind the greatest time a row may be, in milliseconds.
	Bound int64
	// Greatest is the greatest time seen, or MinTime.
	Greatest int64
}

// NewWatermark returns the watermark of a split that has had no row.
func NewWatermark(bound int64) Watermark { return Watermark{Bound: bound, Greatest: MinTime} }

// Observe takes a row's time, and reports whether it is the greatest so far.
func (w *Watermark) Observe(time int64) bool {
	if time <= w.Greatest {
		return false
	}
	w.Greatest = time
	return true
}

// Time returns the watermark.
func (w *Watermark) Time() int64 {
	if w.Greatest <= MinTime+w.Bound {
		return MinTime
	}
	return w.Greatest - w.Bound - 1
}
