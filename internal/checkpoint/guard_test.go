package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// An oddBucket does something more after each Create.
type oddBucket struct {
	Bucket
	after func() error
}

func (o oddBucket) Create(ctx context.Context, name string, data []byte) error {
	return errors.Join(o.Bucket.Create(ctx, name, data), o.after())
}

func TestABucketsPanicIsAnError(t *testing.T) {
	for want, fault := range map[string]func(){"a bug": func() { panic("a bug") }, "Goexit": runtime.Goexit} {
		bucket := Guard(oddBucket{newMemoryBucket(), func() error {
			fault()
			return nil
		}})
		require.ErrorContains(t, bucket.Create(t.Context(), "a", []byte("1")), want)
	}
}

func TestALostAnswerIsToldFromARival(t *testing.T) {
	bucket := Guard(oddBucket{newMemoryBucket(), func() error { return errors.New("the line went dead") }})
	require.NoError(t, bucket.Create(t.Context(), "a", []byte("mine")))
	require.ErrorIs(t, bucket.Create(t.Context(), "a", []byte("a rival's")), fs.ErrExist)
}

func TestAStopEndsTheWaitForABucketThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := Guard(oddBucket{newMemoryBucket(), func() error {
			<-t.Context().Done()
			return nil
		}})
		stop := make(chan struct{})
		time.AfterFunc(time.Hour, func() { close(stop) })
		ctx := WithRun(t.Context(), nil, stop)
		began := time.Now()
		for _, name := range []string{"a", "b"} {
			require.ErrorContains(t, bucket.Create(ctx, name, []byte("1")), "last checkpoint")
		}
		require.Equal(t, time.Hour+stopGrace+cancelGrace, time.Since(began))
	})
}
