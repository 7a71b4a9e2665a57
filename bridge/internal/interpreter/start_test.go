package interpreter

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// configFor returns the settings for a shell script that stands where a Python should.
func configFor(t *testing.T, script string) Config {
	path := filepath.Join(t.TempDir(), "python")
	require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
	return Config{Path: path, Logger: slog.New(slog.DiscardHandler)}
}

func TestAnInterpreterThatCannotServeSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"no program":                             "cannot run Python",
		"#!/bin/sh\nexit 3":                      "exited with status 3",
		"#!/bin/sh\necho no library >&2; exit 1": "no library",
		"#!/bin/sh\nkill -KILL $$":               "when memory runs out",
		"#!/bin/sh\nkill -TERM $$":               "killed by SIGTERM",
		"#!/bin/sh\n" + `echo '{"too_old":true,"version":"3.6.9"}' >&3`:                              "is Python 3.6.9, which is too old",
		"#!/bin/sh\n" + `echo '{"executable":"py","missing":["numpy"],"reason":"it is broken"}' >&3`: "it is broken; run: py -m pip install 'numpy'",
	} {
		_, err := Start(t.Context(), configFor(t, script))
		require.ErrorContains(t, err, want)
	}
}

func TestAStartEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Start(ctx, configFor(t, "#!/bin/sh\nexec sleep 600"))
	require.ErrorIs(t, err, context.Canceled)
}

func TestTheSourceIsUnpackedWithNoUsableCache(t *testing.T) {
	temporary := t.TempDir()
	private := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", os.DevNull)
	t.Setenv("TMPDIR", temporary)
	unpacksUnder := func(folder string) {
		dir, err := unpackSource(private)
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(dir, folder), dir)
		require.FileExists(t, filepath.Join(dir, "transom", "_worker", "boot.py"))
	}
	cache := filepath.Join(temporary, fmt.Sprint("transom-cache-", os.Getuid()))
	unpacksUnder(cache)

	require.NoError(t, os.Chmod(cache, 0o777))
	unpacksUnder(private)
	_, err := ensureEnvironment(t.Context(), Config{}, greeting{})
	require.ErrorContains(t, err, "is open to other users")
	_, err = unpackSource(os.DevNull)
	require.ErrorContains(t, err, "cannot unpack the Python worker")
}

func TestALockIsWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := acquire(t.Context(), path, func() { t.Error("nobody holds the lock") })
	require.NoError(t, err)

	ctx, giveUp := context.WithCancel(t.Context())
	_, err = acquire(ctx, path, giveUp)
	require.ErrorIs(t, err, context.Canceled)

	second, err := acquire(t.Context(), path, func() { require.NoError(t, first.Close()) })
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestAFailedInstallShowsPipsReasonAndLeavesNothing(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	python, err := exec.LookPath("python3")
	require.NoError(t, err)
	config := Config{
		Path: python, Managed: true, RequirementsText: []byte("./absent.whl\n"),
		Env: []string{"PIP_NO_INDEX=1"}, Logger: slog.New(slog.DiscardHandler),
	}
	_, err = Start(t.Context(), config)
	require.ErrorContains(t, err, "absent.whl")
	require.ErrorContains(t, err, "set bridge.Interpreter, with no requirements given")
	marks, err := filepath.Glob(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "transom", "env-*", "*"))
	require.NoError(t, err)
	require.Empty(t, marks)
}
