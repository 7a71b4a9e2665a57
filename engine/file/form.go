package file

import (
	"sync/atomic"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/text/textrows"
)

// OpenAs implements textrows.FormOpener.
func (source) OpenAs(form textrows.Form, paths []string, options engine.SourceOptions) ([]engine.Split, error) {
	options.BatchSize = flow.ShareBatch(options.BatchSize, len(paths))
	template := fileInput{
		settings:      settings{format: "text", encoding: form.Encoding, form: form},
		SourceOptions: options,
		meter:         new(meter),
		keptBytes:     new(atomic.Int64),
	}
	return openPaths(template, paths)
}
