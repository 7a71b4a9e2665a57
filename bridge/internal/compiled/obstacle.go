package compiled

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/proto/workerpb"
)

// TurnedOff is the obstacle of a function that was not translated because nobody asked for that.
func TurnedOff() string { return fmt.Sprintf("%s is given", setting.NoCompile) }

// Note says of a function or method that it is compiled, if obstacle is empty, or else why not.
func Note(name, obstacle string) string {
	if obstacle == "" {
		return name + ": compiled"
	}
	return name + ": not compiled: " + obstacle
}

// Refusal says why one entry was not translated, with its file and line. It is empty if the entry was, or does not exist.
func Refusal(described *workerpb.Compiled, entry string) string {
	for _, refusal := range described.Refusals {
		switch {
		case refusal.Entry != entry:
		case refusal.File == "":
			return refusal.Reason
		default:
			return fmt.Sprintf("%s:%d: %s", filepath.Base(refusal.File), refusal.Line, refusal.Reason)
		}
	}
	return ""
}

// Obstacle says why a function that reads some columns cannot run in the host, for want of some entries or otherwise.
func Obstacle(described *workerpb.Compiled, args *arrow.Schema, columns []int, entries ...string) (obstacle string) {
	for _, entry := range entries {
		obstacle = cmp.Or(obstacle, Refusal(described, entry))
	}
	if _, err := Load(described, args, columns); err != nil {
		return cmp.Or(obstacle, err.Error())
	}
	return obstacle
}
