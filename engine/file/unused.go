package file

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/transom/transom/internal/advice/unused"
	"github.com/transom/transom/internal/text/textrows"
	"github.com/transom/transom/internal/text/typed"
)

// warnIfGiven warns of each of the named options that was given.
func (s settings) warnIfGiven(logger *slog.Logger, circumstances string, names ...string) {
	given := map[string]bool{
		"Column":      s.declared != nil,
		"Encoding":    s.encoding != nil,
		"Delimiter":   s.delimiter != 0,
		"Decimal":     s.decimal != 0,
		"Times":       s.times.Zone != nil || s.times.Layout != "" || s.unit != 0,
		"MaxRowBytes": s.maxRow != 0,
		"Follow":      s.follow,
		"Progress":    s.progress != nil,
		"RawText":     s.rawText,
	}
	for _, name := range names {
		if given[name] {
			unused.Warn(cmp.Or(logger, slog.Default()), "file."+name, circumstances)
		}
	}
}

// warnOfUnused is for a sink.
func (s settings) warnOfUnused(logger *slog.Logger, written layout) {
	s.warnIfGiven(logger, "on an output", "Column", "Encoding", "Decimal", "Times", "MaxRowBytes", "Follow", "Progress")
	if s.delimiter != written.Delimiter {
		s.warnIfGiven(logger, "on "+written.Format+" output", "Delimiter")
	}
	if !written.RawText {
		s.warnIfGiven(logger, "on "+written.Format+" output", "RawText")
	}
}

// warnOfUnused warns of the options that apply to none of the source's splits, which have these names.
func (s source) warnOfUnused(logger *slog.Logger, settings settings, names ...string) {
	allAre := func(formats ...string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			format, _ := describePath(name)
			return !slices.Contains(formats, cmp.Or(settings.format, format))
		})
	}
	settings.warnIfGiven(logger, "on an input", "RawText")
	if !slices.ContainsFunc(settings.declared, func(d textrows.Declaration) bool { return d.Kind == typed.Timestamp }) {
		settings.warnIfGiven(logger, "with no column declared as a timestamp", "Times")
	}
	switch {
	case allAre("parquet", "arrow"):
		settings.warnIfGiven(logger, "on Parquet or Arrow input", "Encoding", "Delimiter", "Decimal", "MaxRowBytes")
	case allAre("parquet", "arrow", "jsonl", "json", "text"):
		settings.warnIfGiven(logger, "on input that is not CSV or TSV", "Delimiter", "Decimal")
	}
	if s.stream != nil || s.path == "-" {
		settings.warnIfGiven(logger, "on a stream", "Follow", "Progress")
	}
}
