package script

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/bridge/internal/scriptplan"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/s3"
	"github.com/transom/transom/internal/advice/setting"
)

// seat numbers a job among those that take checkpoints, from 1, or gives 0. One that is tried again after a failure keeps its number.
func (s *session) seat(job *submitted, plan scriptplan.Plan) int {
	if cmp.Or(s.given.Checkpoints.Place, plan.Location) == "" || slices.Contains(plan.Connectors("sink"), "collect") {
		return 0
	}
	job.outline = plan.Outline()
	at := slices.IndexFunc(s.seated, func(earlier *submitted) bool { return earlier.hasFailed && earlier.outline == job.outline })
	if at < 0 {
		s.seated = append(s.seated, job)
		return len(s.seated)
	}
	s.seated[at] = job
	return at + 1
}

// placeCheckpoints adds the options for a job's checkpoints. What it returns ends their use.
func (s *session) placeCheckpoints(ctx context.Context, job *submitted, plan scriptplan.Plan) (closeBucket func() error, err error) {
	closeBucket = func() error { return nil }
	given := s.given.Checkpoints
	place := cmp.Or(given.Place, plan.Location)
	switch {
	case place != "" && job.seat == 0:
		s.logger.Warn("a job whose results the script collects takes no checkpoints, since a resumed one would give only the rest")
		job.options = append(job.options, engine.Checkpoint(""))
		return closeBucket, nil
	case place == "" && plan.Interval > 0:
		s.logger.Warn(fmt.Sprintf("checkpointing has no location, so nothing is saved; set execution.checkpointing.dir in the script, or give %s", setting.Checkpoint))
		return closeBucket, nil
	case place == "":
		return closeBucket, nil
	}
	bucket, _ := given.Bucket.(engine.Bucket) // It is nil for a folder.
	if given.Place == "" && strings.HasPrefix(place, "s3://") {
		opened, err := s3.Open(ctx, place)
		if err != nil {
			return nil, err
		}
		bucket = opened
		closeBucket = opened.Close
	}
	folder := ""
	if job.seat > 1 {
		folder = fmt.Sprintf("job-%d", job.seat)
	}
	job.options = append(job.options, engine.CheckpointEvery(cmp.Or(given.Every, time.Duration(plan.Interval)*time.Millisecond)))
	if bucket == nil {
		job.Checkpoint = filepath.Join(place, folder)
		job.options = append(job.options, engine.Checkpoint(job.Checkpoint))
		return closeBucket, nil
	}
	if folder != "" {
		bucket = folderOf{bucket, folder + "/"}
	}
	job.Checkpoint = bucket.String()
	job.options = append(job.options, engine.CheckpointTo(bucket))
	return closeBucket, nil
}

// A folderOf a bucket has the objects whose names start with a prefix.
type folderOf struct {
	bucket engine.Bucket
	prefix string
}

func (f folderOf) String() string {
	return strings.TrimSuffix(f.bucket.String(), "/") + "/" + strings.TrimSuffix(f.prefix, "/")
}

func (f folderOf) Read(ctx context.Context, name string) ([]byte, error) {
	return f.bucket.Read(ctx, f.prefix+name)
}

func (f folderOf) Create(ctx context.Context, name string, data []byte) error {
	return f.bucket.Create(ctx, f.prefix+name, data)
}

func (f folderOf) Delete(ctx context.Context, name string) error {
	return f.bucket.Delete(ctx, f.prefix+name)
}

func (f folderOf) List(ctx context.Context, prefix string) ([]string, error) {
	names, err := f.bucket.List(ctx, f.prefix+prefix)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, f.prefix)
	}
	return names, err
}
