package scriptfiles

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
)

func sinkAt(t *testing.T, base string) engine.Sink {
	sink, err := Sink(fmt.Appendf(nil, `{"base":%q,"prefix":"part","ending":"\n"}`, base))
	require.NoError(t, err)
	return sink
}

// contents returns those of a folder's files, in the order of their names.
func contents(t *testing.T, folder string) (visible, hidden []string) {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		require.NoError(t, err)
		if strings.HasPrefix(entry.Name(), ".") {
			hidden = append(hidden, string(text))
		} else {
			visible = append(visible, string(text))
		}
	}
	return visible, hidden
}

// writeLine is a Write of one row.
func writeLine(t *testing.T, to engine.Writer, line string) {
	splits, err := engine.Slice([]string{line}).Open(t.Context(), engine.SourceOptions{BatchSize: 1})
	require.NoError(t, err)
	_, err = splits[0].Schema(t.Context())
	require.NoError(t, err)
	batch, err := splits[0].Next(t.Context())
	require.NoError(t, err)
	require.NoError(t, to.Write(t.Context(), batch.Record))
}

func openSink(t *testing.T, base string, options engine.SinkOptions) batchWriter {
	opened, err := sinkAt(t, base).Open(t.Context(), valueSchema, options)
	require.NoError(t, err)
	return opened.(batchWriter)
}

func TestAResumePublishesWhatItsCheckpointHoldsAndLeavesOtherRunsAlone(t *testing.T) {
	base := t.TempDir()
	options := engine.SinkOptions{Checkpoints: true}
	other := openSink(t, base, options)
	writeLine(t, other, "other")
	_, err := other.Checkpoint()
	require.NoError(t, err)
	other.Abort()

	killed := openSink(t, base, options)
	writeLine(t, killed, "saved")
	options.Resume, err = killed.Checkpoint()
	require.NoError(t, err)
	writeLine(t, killed, "unsaved")
	_, err = killed.Checkpoint()
	require.NoError(t, err)
	visible, _ := contents(t, base)
	require.Empty(t, visible)

	for range 2 {
		require.NoError(t, openSink(t, base, options).ConfirmCheckpoint())
		visible, hidden := contents(t, base)
		assert.Equal(t, []string{"saved\n"}, visible)
		assert.Equal(t, []string{"other\n"}, hidden)
	}
}

func TestAFinishedJobPublishesWhatACrashLeftHidden(t *testing.T) {
	base, state := t.TempDir(), t.TempDir()
	var last engine.Commit
	noted := engine.Batches[string]{
		Write:  func(context.Context, engine.Commit, []string) error { return nil },
		Commit: func(_ context.Context, commit engine.Commit) error { last = commit; return nil },
	}
	lines := engine.From(engine.Slice([]string{"a"}))
	require.NoError(t, lines.To(noted).Named("out").Run(t.Context(), quiet, engine.Checkpoint(state)))
	require.NoError(t, os.WriteFile(stagedPart{base + "/part", last}.hiddenPath(), []byte("a\n"), 0o600))
	require.NoError(t, lines.To(sinkAt(t, base)).Named("out").Run(t.Context(), quiet, engine.Checkpoint(state)))
	visible, _ := contents(t, base)
	assert.Equal(t, []string{"a\n"}, visible)
}

func TestALiveJobWithNoCheckpointsPublishesByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base := t.TempDir()
		live := openSink(t, base, engine.SinkOptions{Live: true})
		writeLine(t, live, "a")
		time.Sleep(time.Second)
		writeLine(t, live, "b")
		time.Sleep(time.Second)
		synctest.Wait()
		writeLine(t, live, "c")
		visible, _ := contents(t, base)
		assert.Equal(t, []string{"a\nb\n"}, visible)
		live.Abort()
		visible, hidden := contents(t, base)
		assert.Equal(t, []string{"a\nb\n", "c\n"}, visible)
		assert.Empty(t, hidden)
	})
}

func TestABoundedJobThatFailsLeavesNoFile(t *testing.T) {
	base := t.TempDir()
	bounded := openSink(t, base, engine.SinkOptions{})
	writeLine(t, bounded, "a")
	bounded.Abort()
	visible, hidden := contents(t, base)
	assert.Empty(t, append(visible, hidden...))
}

func TestMistakesInASinkAreNamed(t *testing.T) {
	file := put(t, t.TempDir(), "file", "")
	lines := engine.From(engine.Slice([]string{"a"}))
	assert.ErrorContains(t, lines.To(sinkAt(t, file)).Run(t.Context(), quiet), "needs a folder")
	assert.ErrorContains(t, lines.To(sinkAt(t, file+"/inner")).Run(t.Context(), quiet), "cannot write to "+file)
	_, err := Sink([]byte(`{"zone":"Mars/Olympus"}`))
	assert.ErrorContains(t, err, "unknown time zone Mars/Olympus")
}
