package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/checkpoint"
)

const (
	// revisionPrefix and a number name a revision. The greatest number is in force.
	revisionPrefix = "revision-"
	// A snapshot holds the number of its revision under this key.
	revisionKey = "kafka revision"
)

// A revision is a group's whole job, and where each operator has its state. The first process to run a changed job
// creates the next, and so decides for all. It is part of the stored format.
type revision struct {
	Version int `json:"version"`
	// Number is 0 for a group that has only its charter.
	Number int            `json:"number"`
	Job    checkpoint.Job `json:"job"`
	// Since is the number of the last revision that found nothing committed, and so took the place of any job.
	Since int `json:"since,omitempty"`
	// HasChanged is set if rows have flowed through another job.
	HasChanged bool `json:"has_changed,omitempty"`
	// Resident is the owner of the operator whose rows stay in their partitions, or 0.
	Resident int     `json:"resident,omitempty"`
	Routes   []route `json:"routes,omitempty"`
	// Retired has the routes of operators that were dropped. Their names are never used again.
	Retired []route `json:"retired,omitempty"`
}

// loadRevision returns the one in force. If none is stored, it has no job, and only the route of the charter.
func (p *parts) loadRevision(ctx context.Context) (latest revision, err error) {
	bucket := p.job.Checkpoints.Bucket
	names, err := bucket.List(ctx, revisionPrefix)
	if err != nil {
		return latest, err
	}
	number := 0
	for _, name := range names {
		found, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, revisionPrefix), ".json"))
		if name == revisionName(found) {
			number = max(number, found)
		}
	}
	if number == 0 {
		return revision{Routes: p.charter.routes()}, nil
	}
	data, err := bucket.Read(ctx, revisionName(number))
	if err != nil {
		return latest, err
	}
	err = json.Unmarshal(data, &latest)
	if latest.Version > checkpoint.Version {
		err = checkpoint.ErrNewer
	}
	return latest, err
}

func revisionName(number int) string { return fmt.Sprintf("%s%06d.json", revisionPrefix, number) }

// create fails with fs.ErrExist if another process has been first.
func (r revision) create(ctx context.Context, bucket checkpoint.Bucket) error {
	r.Version = checkpoint.Version
	data, _ := json.Marshal(r) // It has nothing that can fail.
	return bucket.Create(ctx, revisionName(r.Number), data)
}

func (r revision) routeOf(owner, lane int) (found route, exists bool) {
	at := slices.IndexFunc(r.Routes, func(other route) bool { return other.Owner == owner && other.Lane == lane })
	if at < 0 {
		return route{}, false
	}
	return r.Routes[at], true
}

func (r revision) routesOf(owner int) (routes []route) {
	for _, other := range r.Routes {
		if other.Owner == owner {
			routes = append(routes, other)
		}
	}
	return routes
}

// isOf reports whether the revision is stored, and has the very job.
func (r revision) isOf(job checkpoint.Job) bool {
	return r.Number > 0 && slices.EqualFunc(r.Job, job, func(was, is checkpoint.Node) bool {
		return doAlike(was, is) && was.ID == is.ID && was.Named == is.Named && was.Detail == is.Detail && was.Target == is.Target
	})
}

// doAlike compares what every version of the format records of a node.
func doAlike(was, is checkpoint.Node) bool {
	if was.Source != nil {
		return is.Source != nil
	}
	return was.Name == is.Name && slices.Equal(was.Inputs, is.Inputs) && maps.Equal(was.Aggregates, is.Aggregates)
}

// follows keeps a process that was left running from undoing a change to the job, or from mixing its state into it.
func (r revision) follows(snapshot *checkpoint.Checkpoint) error {
	saved, _ := strconv.Atoi(string(snapshot.State[checkpoint.RunOwner][revisionKey])) // Without one, it is older.
	return repartition.CheckRevision(saved, r.Since, r.Number)
}

// isSuperseded reports whether there is a later revision. A store that does not answer says no, and fails the next commit.
func (r revision) isSuperseded(ctx context.Context, bucket checkpoint.Bucket) bool {
	_, err := bucket.Read(ctx, revisionName(r.Number+1))
	return err == nil
}
