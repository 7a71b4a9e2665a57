package file

import (
	"encoding/json"
	"path/filepath"
)

// Origin names the source in a plan.
func (s source) Origin() string { return s.path }

// Target lets a changed job know the sink again. A stream has none.
func (s sink) Target() (target string, isOccupied bool) {
	if s.stream != nil || isStream(s.path) {
		return "", false
	}
	return filepath.Clean(s.path), !isAbsent(s.path) || !isAbsent(partPath(s.path, 1))
}

// Recognises reports whether the sink's file starts with what an output had written when it saved this state.
func (s sink) Recognises(state []byte) bool {
	var saved sinkState
	if json.Unmarshal(state, &saved) != nil {
		return false
	}
	if saved.Parts > 0 {
		_, err := verifyParts(s.path, saved)
		return err == nil
	}
	return saved.Bytes > 0 && verifyFile(s.path, saved) == nil
}
