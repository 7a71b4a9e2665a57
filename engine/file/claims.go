package file

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
)

const (
	claimPrefix = "claim-"
	// mostUncovered is how many parts can lie past the checkpoint that a job resumes from: one of a
	// checkpoint that is damaged, and one whose checkpoint was not committed.
	mostUncovered = 2
)

// A fingerprint tells a file's content from any other.
type fingerprint struct {
	size     int64
	checksum uint32
}

func fingerprintOf(path string) (f fingerprint, err error) {
	file, err := os.Open(path)
	if err != nil {
		return f, err
	}
	_, err = io.Copy(&f, file)
	return f, errors.Join(err, file.Close())
}

func (f *fingerprint) Write(data []byte) (int, error) {
	f.size += int64(len(data))
	f.checksum = crc32.Update(f.checksum, checkpoint.Castagnoli, data)
	return len(data), nil
}

func (f *fingerprint) String() string { return fmt.Sprintf("%d-%08x", f.size, f.checksum) }

// addTo extends the checksum of the parts before this one.
func (f *fingerprint) addTo(sum uint32) uint32 {
	return crc32.Update(sum, checkpoint.Castagnoli, []byte(f.String()))
}

// Claims show which parts a job wrote after its checkpoint. Each is stored beside the checkpoints
// before its part takes its name, and its own name has the part's number and fingerprint.
type claims struct {
	ctx context.Context
	// store is nil outside a run, and nothing is then claimed.
	store  checkpoint.Bucket
	prefix string
	names  []string
}

func readClaims(ctx context.Context, store checkpoint.Bucket, owner string) (c *claims, err error) {
	c = &claims{ctx: ctx, store: store, prefix: claimPrefix + owner + "-"}
	if store != nil {
		c.names, err = store.List(ctx, c.prefix)
	}
	return c, err
}

func (c *claims) numbered(number int) string { return fmt.Sprintf("%s%012d-", c.prefix, number) }

func (c *claims) has(number int, content fingerprint) bool {
	return slices.Contains(c.names, c.numbered(number)+content.String())
}

// add claims a part whose name is free, and drops the claims that no resume can need.
func (c *claims) add(number int, content fingerprint, path string) error {
	if c.store == nil {
		return nil
	}
	added := c.numbered(number) + content.String()
	if err := c.store.Create(c.ctx, added, []byte(path+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	kept := []string{added}
	for _, name := range c.names {
		switch {
		case name == added:
		case name >= c.numbered(max(0, number-mostUncovered)) && name < c.numbered(number):
			kept = append(kept, name)
		default:
			if err := c.store.Delete(c.ctx, name); err != nil {
				return err
			}
		}
	}
	c.names = kept
	return nil
}
