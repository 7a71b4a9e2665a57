package file

import "path/filepath"

// Origin names the source in a plan.
func (s source) Origin() string { return s.path }

// Target lets a changed job know the sink again. A stream has none.
func (s sink) Target() (target string, isOccupied bool) {
	if s.stream != nil || isStream(s.path) {
		return "", false
	}
	return filepath.Clean(s.path), !isAbsent(s.path) || !isAbsent(partPath(s.path, 1))
}
