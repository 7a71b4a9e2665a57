package checkpoint

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// shareWithChild has another process hold a file open until the test ends.
func shareWithChild(t *testing.T, file *os.File) {
	child := exec.CommandContext(t.Context(), "sleep", "600")
	child.ExtraFiles = []*os.File{file}
	require.NoError(t, child.Start())
	t.Cleanup(func() { _ = child.Wait() })
}

func TestAChildDoesNotKeepAClosedFolderLocked(t *testing.T) {
	dir := t.TempDir()
	first, _, err := Open(dir)
	require.NoError(t, err)
	shareWithChild(t, first.lock)
	_, _, err = Open(dir)
	require.ErrorContains(t, err, "another process is using it")

	require.NoError(t, first.Close())
	second, _, err := Open(dir)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestAChildDoesNotKeepAWitnessAlive(t *testing.T) {
	w := newWitness()
	defer w.remove()
	shareWithChild(t, w.file)
	require.Equal(t, alive, askWitness(w.path()))
	w.unlock()
	require.Equal(t, dead, askWitness(w.path()))
}
