// Package process describes keyed process functions written in Go, for engine.Stream.Process and engine.Connected.Process.
// Such a function sees each row of a key, keeps [State] for that key, and sets timers through its [Context].
//
//	deadline := process.NewState[int64]("deadline")
//	silence := process.Func(
//		func(sensor string, c *process.Context, r Reading) ([]Alert, error) {
//			c.DeleteTimer(process.EventTime, *deadline.Of(c))
//			deadline.Set(c, c.Time+60_000)
//			c.SetTimer(process.EventTime, c.Time+60_000)
//			return nil, nil
//		},
//		func(sensor string, c *process.Context, _ process.Domain) ([]Alert, error) {
//			deadline.Clear(c)
//			return []Alert{{sensor, c.Time}}, nil
//		},
//		deadline)
//
// [Func] takes one stream and [CoFunc] two. Package bridge gives a [Spec] for PyFlink's classes.
package process
