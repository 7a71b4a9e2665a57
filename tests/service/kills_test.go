package service_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

// victimVariable makes the test's program a service that works in the folder that it names, until it is killed.
const victimVariable = "TRANSOM_TEST_VICTIM"

// publishing writes each commit's rows to a file, exactly once.
func publishing(folder string) engine.Sink {
	var rows []byte
	name := func(c engine.Commit) string { return filepath.Join(folder, fmt.Sprint(c.Number, "-", c.Run)) }
	return engine.Batches[struct{ Result int64 }]{
		Write: func(_ context.Context, _ engine.Commit, batch []struct{ Result int64 }) error {
			for _, row := range batch {
				rows = fmt.Appendln(rows, row.Result)
			}
			return nil
		},
		Commit: func(_ context.Context, c engine.Commit) error {
			staged := rows
			rows = nil
			return os.WriteFile(name(c)+".staged", staged, 0o600)
		},
		Confirm: func(_ context.Context, c engine.Commit) error {
			err := os.Rename(name(c)+".staged", name(c)+".txt")
			if errors.Is(err, fs.ErrNotExist) { // It was published before.
				return nil
			}
			return err
		},
	}
}

// runService holds numbers in windows for a while, and then publishes them.
func runService(ctx context.Context, folder string, numbers *engine.Inbox[int64]) error {
	echo := aggregate.Process(func(_ struct{}, _ *aggregate.Context, rows []int64) ([]int64, error) { return rows, nil })
	job := engine.From(numbers).ProcessingTime().WindowAll(window.Tumbling(20 * time.Millisecond)).Process(echo).To(publishing(folder))
	return job.Run(ctx, engine.Checkpoint(filepath.Join(folder, "state")))
}

// beVictim prints each number once it is acknowledged.
func beVictim(folder string) {
	ctx := context.Background()
	numbers := engine.NewInbox[int64](64)
	for range 8 {
		go func() {
			for {
				number := rand.Int64()
				receipt, err := numbers.Submit(ctx, number)
				if err == nil {
					err = numbers.Push(ctx, rand.Int64())
				}
				if errors.Join(err, receipt.Wait(ctx)) != nil {
					return
				}
				fmt.Println(number)
			}
		}()
	}
	log.Fatal(runService(ctx, folder, numbers))
}

// killService returns the numbers that were acknowledged.
func killService(t *testing.T, folder string, random *rand.Rand) (acknowledged []string) {
	victim := exec.Command(os.Args[0])
	victim.Env = append(os.Environ(), victimVariable+"="+folder)
	var complaints strings.Builder
	victim.Stderr = &complaints
	printed, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	enough := 1 + random.IntN(30)
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		acknowledged = append(acknowledged, lines.Text())
		if len(acknowledged) == enough {
			time.Sleep(time.Duration(random.IntN(12_000)) * time.Microsecond)
			require.NoError(t, victim.Process.Kill())
		}
	}
	require.ErrorContains(t, victim.Wait(), "killed", complaints.String())
	return acknowledged
}

func TestNoKillLosesAnAcknowledgedRowOrPublishesOneTwice(t *testing.T) {
	kills := 8
	if harness.Full {
		kills = 300
	}
	folder := t.TempDir()
	random := rand.New(rand.NewPCG(3, 4))
	var acknowledged []string
	for range kills {
		acknowledged = append(acknowledged, killService(t, folder, random)...)
	}
	closed := engine.NewInbox[int64](1)
	closed.Close()
	require.NoError(t, runService(t.Context(), folder, closed))

	files, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	require.NoError(t, err)
	published := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for number := range strings.FieldsSeq(string(text)) {
			assert.False(t, published[number], "%s is published twice", number)
			published[number] = true
		}
	}
	for _, number := range acknowledged {
		assert.True(t, published[number], "%s is lost", number)
	}
	t.Log(len(acknowledged), "rows were acknowledged")
}
