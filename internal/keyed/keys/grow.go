package keys

// Grow lengthens a slice with zeros until it has at least the given length.
func Grow[T any](values []T, length int) []T {
	if length <= len(values) {
		return values
	}
	if length > cap(values) { // append would copy a large slice many times, and touch the pages of its spare room.
		values = append(make([]T, 0, 2*length), values...)
	}
	return append(values, make([]T, length-len(values))...)
}
