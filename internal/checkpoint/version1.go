package checkpoint

import (
	"encoding/json"
	"strings"
)

// A firstManifest has the fields that version 1 stored in another way. Its job is a tree with one source, and
// a state's owner is a position in it.
type firstManifest struct {
	Source
	Job []struct {
		Node
		Input int    `json:"input"`
		Port  string `json:"port"`
	} `json:"job"`
}

// firstKinds has the kind of each operator of version 1, by the start of its name. Any other is a step.
var firstKinds = map[string]Kind{
	"key by ": KindKey, "key function": KindKey,
	"event time from ": KindTime, "time function": KindTime, "processing time": KindTime,
	"scan in ": KindRule, "assign ": KindRule,
	"window ": KindState, "group by ": KindState, "over (": KindState, "sort by ": KindState, "repartition": KindState,
	"sink": KindOutput,
}

// migrateJob reads the job of a manifest of version 1. The log of changes needs no migration.
func migrateJob(manifest []byte) (Job, error) {
	var first firstManifest
	if err := json.Unmarshal(manifest, &first); err != nil {
		return nil, err
	}
	job := make(Job, len(first.Job))
	outputs := 0
	for at, operator := range first.Job {
		node := operator.Node
		node.Owner = at
		node.Kind = firstKindOf(node.Name)
		if at == 0 {
			node.Kind = KindSource
			node.Source = &first.Source
		} else {
			node.Inputs = []Input{{operator.Input, operator.Port}}
		}
		if node.Kind == KindOutput {
			outputs++
			node.Output = outputs
		}
		job[at] = node
	}
	if err := job.check(); err != nil {
		return nil, err
	}
	markUpdates(job)
	job.Identify()
	return job, nil
}

func firstKindOf(name string) Kind {
	for start, kind := range firstKinds {
		if strings.HasPrefix(name, start) {
			return kind
		}
	}
	return KindStep
}

// markUpdates finds the groups whose changes were read, within their query, by a changelog or another group.
func markUpdates(job Job) {
	isGroup := func(node Node) bool { return strings.HasPrefix(node.Name, "group by ") }
	isInQuery := func(node Node) bool { return node.Kind == KindStep && node.Name != "scan" }
	for _, reader := range job {
		if reader.Name != "changelog" && !isGroup(reader) {
			continue
		}
		at := reader.Inputs[0].Node
		for isInQuery(job[at]) {
			at = job[at].Inputs[0].Node
		}
		job[at].Updates = isGroup(job[at])
	}
}
