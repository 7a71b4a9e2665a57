package flow

import "errors"

type misfit struct{ error }

func (m misfit) Unwrap() error { return m.error }

// Misfit marks the error of a value that does not fit the type that its column has had so far.
func Misfit(err error) error { return misfit{err} }

// IsMisfit reports whether an error has that mark.
func IsMisfit(err error) bool { return errors.As(err, &misfit{}) }
