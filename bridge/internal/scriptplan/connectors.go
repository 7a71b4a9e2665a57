package scriptplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/scriptfiles"
	"github.com/transom/transom/bridge/internal/scriptkafka"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/operator/sinks/outputs"
)

// ownSettings are those of the connectors that have no package.
type ownSettings struct {
	Name, Prefix string
	Start, End   int64
	// Values are pickles.
	Values [][]byte
}

func (s Step) ownSettings() (settings ownSettings, err error) {
	if err := json.Unmarshal(s.Settings, &settings); err != nil {
		return settings, fmt.Errorf("the script's %s %s: %w", s.Connector, s.Kind, err)
	}
	return settings, nil
}

func (b Builder) source(step Step) (engine.Source, error) {
	switch step.Connector {
	case "file":
		return scriptfiles.Source(step.Settings)
	case "kafka":
		return scriptkafka.Source(step.Settings, b.formsGroup())
	}
	settings, err := step.ownSettings()
	switch {
	case err != nil:
		return nil, err
	case step.Connector == "collection":
		return engine.Slice(settings.Values), nil
	case step.Connector == "sequence":
		return sequence{settings.Start, settings.End}, nil
	}
	return borrow("Source", b.Loans.Sources, settings.Name)
}

// formsGroup reports whether copies of the job share its topics' partitions.
func (b Builder) formsGroup() bool {
	var topics [][]byte
	for _, step := range b.Plan.Steps {
		if step.Kind == "source" && step.Connector != "kafka" {
			return false
		}
		if step.Kind == "source" {
			topics = append(topics, step.Settings)
		}
	}
	isOutOfReach := func(step Step) bool {
		return step.Kind == "sink" && (step.Connector == "file" || step.Connector == "kafka" && !scriptkafka.Reaches(topics[0], step.Settings))
	}
	return b.Checkpoints && scriptkafka.Group(topics) && !slices.ContainsFunc(b.Plan.Steps, isOutOfReach)
}

func (b Builder) sink(step Step) (engine.Sink, error) {
	switch step.Connector {
	case "file":
		return scriptfiles.Sink(step.Settings)
	case "kafka":
		return scriptkafka.Sink(step.Settings)
	case "collect":
		return b.Collect, nil
	case "discard":
		return stream{engine.EachRecord(func(arrow.Record) error { return nil })}, nil
	}
	settings, err := step.ownSettings()
	switch {
	case err != nil:
		return nil, err
	case step.Connector == "print":
		return printer(b.Stdout, settings.Prefix), nil
	}
	return borrow("Sink", b.Loans.Sinks, settings.Name)
}

// printer writes each value as a line. It keeps nothing in a checkpoint.
func printer(stdout io.Writer, prefix string) engine.Sink {
	return stream{engine.EachRecord(func(record arrow.Record) error {
		var lines []byte
		for row := range int(record.NumRows()) {
			lines = append(lines, prefix...)
			lines = append(lines, record.Column(0).ValueStr(row)...)
			lines = append(lines, '\n')
		}
		_, err := stdout.Write(lines)
		if errors.Is(err, syscall.EPIPE) {
			return fmt.Errorf("cannot print to standard output: %w", outputs.ErrReaderGone)
		}
		return err
	})}
}

// A stream is a sink that may come and go between the runs of a job.
type stream struct{ engine.Sink }

// Target implements ability.Targeter.
func (stream) Target() (string, bool) { return "", false }

// borrow takes the name of the option that lends such a thing.
func borrow[T any](option string, lent map[string]T, name string) (T, error) {
	found, isLent := lent[name]
	if isLent {
		return found, nil
	}
	err := fmt.Errorf("the script needs the %s %q, which a Go program must lend it with script.%s", strings.ToLower(option), name, option)
	if len(lent) > 0 {
		err = fmt.Errorf("%w; it lends %q", err, slices.Sorted(maps.Keys(lent)))
	}
	return found, err
}
