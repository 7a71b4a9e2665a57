// Package aggregate says what a window computes: built-ins, and aggregates and window functions written in Go.
// Package bridge does the same for Python.
//
// # Aggregates
//
// The built-ins are [Count], [Sum], [Avg], [Min], [Max], [First], [Last], [Variance] and [StdDev]. [Builtin] finds one
// by a name of [BuiltinNames]. Each gives a [Spec], whose [Spec.On] names its columns and [Spec.As] its result.
//
// [Reduce] makes an aggregate of a plain function, and [Of] of a [Function]. That may also be a [Retractor] or a
// [Resetter], and may embed [OrderFree]. Package aggregatetest checks its laws.
//
// # Window functions
//
// [Process] gives a [WindowSpec]. Its function gets a [Context], and keeps a [State] from [KeyState] or
// [WindowState]. [OnClear] runs when a window ends.
//
// # Failures
//
// A failure in a user's function is an [Error]. [ErrNoRetract] refuses an aggregate that cannot take rows back.
//
// # For authors of runtimes
//
// The rest is the contract for those who bring another language: the engine decides which accumulator and when, and
// a runtime only computes. [NewSpec] and [NewWindowSpec] describe the functions of a [Runtime], which opens a [Plan]
// of [Call]s on a [Host] as an [Instance]. That applies [Step]s, which are [Run]s of [Op]s on [Slot]s, with their
// [Firing]s. It answers with a [Pending] of [Results], and saves its state as a [Snapshot]. A [StepBuilder] makes
// steps, and package aggregatetest checks an implementation.
package aggregate
