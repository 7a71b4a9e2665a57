package bridge

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/proto/workerpb"
	"github.com/transom/transom/window"
)

// decisionFields is the number of int64s that the worker writes for each decision.
const decisionFields = 8

// encodeStory puts a story's events in the worker's terms, and lists the rows that they bring.
func encodeStory(story remote.Story) (encoded *workerpb.Story, rows []uint32) {
	count := len(story.Events)
	encoded = &workerpb.Story{Kinds: make([]byte, count), Watermark: story.Watermark, Now: story.Now, FirstOrder: story.FirstOrder}
	positions := make([]uint32, count)
	slots := make([]uint32, count)
	values := make([]int64, count)
	for i, event := range story.Events {
		encoded.Kinds[i] = byte(event.Kind)
		positions[i] = event.Position
		slots[i] = event.Slot
		values[i] = event.Time
		switch event.Kind {
		case remote.Row:
			rows = append(rows, event.Row)
		case remote.Open, remote.Grow:
			encoded.Bounds = append(encoded.Bounds, event.Window.Start, event.Window.End)
		case remote.Absorb:
			values[i] = int64(event.Absorbed)
		default:
		}
	}
	encoded.Positions = packed(positions)
	encoded.Slots = packed(slots)
	encoded.Values = arrow.Int64Traits.CastToBytes(values)
	return encoded, rows
}

func decodeVerdicts(encoded *workerpb.Verdicts) remote.Verdicts {
	numbers := arrow.Int64Traits.CastFromBytes(encoded.Decisions)
	verdicts := remote.Verdicts{
		Decisions:       make([]remote.Decision, 0, len(numbers)/decisionFields),
		More:            encoded.More,
		Timers:          int(encoded.Timers),
		NextByWatermark: encoded.NextByWatermark,
		NextByClock:     encoded.NextByClock,
		Changed:         encoded.Changed,
		Blank:           encoded.Blank,
	}
	for fields := range slices.Chunk(numbers, decisionFields) {
		verdicts.Decisions = append(verdicts.Decisions, remote.Decision{
			Position:  fields[0],
			Rank:      fields[1],
			Order:     fields[2],
			Slot:      aggregate.Slot(fields[3]),
			Time:      fields[4],
			Cause:     remote.Cause(fields[5]),
			IsChained: fields[6] != 0,
			Action:    window.Action(fields[7]),
		})
	}
	if encoded.Failure != nil {
		verdicts.Failure = exchange.Raised(encoded.Failure)
	}
	return verdicts
}
