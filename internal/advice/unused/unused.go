// Package unused warns of a setting that was accepted and has no effect.
package unused

import "log/slog"

// Key is the attribute of such a warning that names the setting, with which its message starts.
const Key = "setting"

// Warn takes the circumstances as the end of a sentence, such as "with no checkpoints".
func Warn(logger *slog.Logger, setting, circumstances string) {
	logger.Warn(setting+" has no effect "+circumstances, Key, setting)
}
