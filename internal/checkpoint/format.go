// Package checkpoint stores a job's state in a folder. docs/checkpoints.md describes the format.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// Version is that of the stored format.
const Version = 2

const magic = "transom-checkpoint"

// Castagnoli is the table of every checksum in a checkpoint.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Manifest describes one checkpoint.
type Manifest struct {
	Number   int64     `json:"number"`
	Taken    time.Time `json:"taken"`
	Finished bool      `json:"finished"`
	// FineTimes is set unless the job began under the first release, whose SQL stored timestamps in coarser units.
	FineTimes bool `json:"fine_times,omitempty"`
	// Job has the nodes of the plan, each after its inputs.
	Job Job `json:"job"`
	// Removed has the outputs that the job once had. One that returns goes on where it was.
	Removed []Node `json:"removed,omitempty"`
	Log     Log    `json:"log"`
	// Earlier names the snapshots whose changes come before those of this one, in a Chain.
	Earlier []string `json:"earlier,omitempty"`
	// Format is the version that the manifest was read from.
	Format int `json:"-"`
}

// A Log is the start of a file of changes.
type Log struct {
	File     string `json:"file"`
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"`
	// Compacted is the file's size when it had no change that a later one outdated.
	Compacted int64 `json:"compacted"`
}

// ErrNewer marks a checkpoint of a later format.
var ErrNewer = errors.New("it was written by a newer Transom; use that one, or another folder")

func (m Manifest) encode() ([]byte, error) {
	body, err := json.MarshalIndent(m, "", "  ")
	return fmt.Appendf(nil, "%s %d %08x\n%s", magic, Version, crc32.Checksum(body, Castagnoli), body), err
}

func decodeManifest(data []byte) (m Manifest, err error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	var checksum uint32
	_, err = fmt.Sscanf(string(header), magic+" %d %x", &version, &checksum)
	switch {
	case version > Version:
		return m, fmt.Errorf("its format is version %d, not %d: %w", version, Version, ErrNewer)
	case err != nil || version < 1 || crc32.Checksum(body, Castagnoli) != checksum:
		return m, errors.New("it is damaged or cut short: its checksum does not match")
	}
	m.Format = version
	if err := json.Unmarshal(body, &m); err != nil {
		return m, err
	}
	if version == 1 {
		m.Job, err = migrateJob(body)
		if err != nil {
			return m, err
		}
	}
	return m, m.Job.check()
}
