package file_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/textrows"
)

// A seen is a row, or a rejected one, with the mark of its batch.
type seen struct {
	position int64
	text     string
	mark     []byte
}

// A pass is one run's reading of a file.
type pass struct {
	path      string
	options   []file.Option
	batchSize int
	// after is the last row that a checkpoint covers, or nil.
	after *seen
	// unneeded may name a column that the job does not read.
	unneeded string
	// last is the position at which to stop following, or 0.
	last int64
}

type outcome struct {
	rows []seen
	// again counts the covered rows that the split gave, as it does any text that it parses.
	again    int
	warnings []string
}

func (p pass) open(t *testing.T, log io.Writer) engine.Split {
	untimed := func(_ []string, attribute slog.Attr) slog.Attr {
		if attribute.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attribute
	}
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{ReplaceAttr: untimed}))
	options := engine.SourceOptions{BatchSize: p.batchSize, Rejects: true, Checkpoints: true, Logger: logger}
	splits, err := file.Source(p.path, p.options...).Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, splits[0].Close()) })
	return splits[0]
}

// start calls the split as a run does, which groups by the column k.
func (p pass) start(t *testing.T, split engine.Split) (from int64) {
	if p.after != nil {
		from = p.after.position + 1
		require.NoError(t, split.(engine.Replayer).Verify(t.Context(), p.after.mark))
		split.(input.Skipper).SkipTo(from)
	}
	schema, err := split.Schema(t.Context())
	require.NoError(t, err)
	doubts := doubt.Unknown(schema.NumFields())
	needed := make([]bool, schema.NumFields())
	for i, field := range schema.Fields() {
		needed[i] = field.Name != p.unneeded
		if field.Name == "k" {
			doubts[i].Use |= doubt.Key
		}
	}
	split.(doubt.Doubter).Doubt(doubts)
	split.(engine.Projector).Project(needed)
	return from
}

func (p pass) run(t *testing.T) (o outcome) {
	var log strings.Builder
	split := p.open(t, &log)
	from := p.start(t, split)
	for next := max(from, 1); p.last == 0 || next <= p.last; {
		batch, err := split.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		for _, row := range rowsOf(batch, next) {
			next = row.position + 1
			if row.position < from {
				o.again++
			} else {
				o.rows = append(o.rows, row)
			}
		}
	}
	o.warnings = slices.Sorted(strings.Lines(log.String()))
	return o
}

// rowsOf numbers the rows from first on, unless the batch has lines.
func rowsOf(batch engine.Batch, first int64) (rows []seen) {
	for row := range int(batch.Record.NumRows()) {
		var cells []string
		for _, column := range batch.Record.Columns() {
			cells = append(cells, column.DataType().Name(), column.ValueStr(row))
		}
		for i := 0; batch.Absent != nil && i < int(batch.Absent.NumCols()); i++ {
			if batch.Absent.Column(i).ValueStr(row) == "true" {
				cells = append(cells, "no "+batch.Absent.ColumnName(i))
			}
		}
		position := first + int64(row)
		if batch.Lines != nil {
			position = batch.Lines[row]
		}
		rows = append(rows, seen{position, strings.Join(cells, " "), batch.Mark})
	}
	for _, rejected := range batch.Rejected {
		rows = append(rows, seen{rejected.Line, rejected.Text + ": " + rejected.Reason.Error(), batch.Mark})
	}
	slices.SortFunc(rows, func(a, b seen) int { return int(a.position - b.position) })
	return rows
}

func (s sample) write(t *testing.T) pass {
	path := filepath.Join(t.TempDir(), s.name)
	require.NoError(t, os.WriteFile(path, s.content, 0o600))
	return pass{path: path, options: s.options, batchSize: 500}
}

// requireRest checks that a resumed pass gave the last rows of a whole one, and all its warnings.
func requireRest(t *testing.T, whole, resumed outcome, after *seen) {
	t.Helper()
	covered := slices.IndexFunc(whole.rows, func(row seen) bool { return row.position == after.position }) + 1
	require.Equal(t, len(whole.rows)-covered, len(resumed.rows))
	for i, row := range resumed.rows {
		if want := whole.rows[covered+i]; want.position != row.position || want.text != row.text {
			t.Fatalf("after %d: got %d: %s, want %d: %s", after.position, row.position, row.text, want.position, want.text)
		}
	}
	require.Equal(t, whole.warnings, resumed.warnings)
}

// mostAgain is the rows of one batch, and of the text between two restarts.
const mostAgain = 4000

// TRANSOM_SEEDS makes it try more files and places.
func TestAResumedFileGivesTheRestAndParsesLittleElse(t *testing.T) {
	seeds, _ := strconv.ParseUint(os.Getenv("TRANSOM_SEEDS"), 10, 64)
	for seed := range max(seeds, 1) {
		for i, s := range slices.Concat(textSamples(t, seed), arrowSamples(t, seed)) {
			t.Run(fmt.Sprint(s.name, " seed ", seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				p := s.write(t)
				whole := p.run(t)
				require.GreaterOrEqual(t, len(whole.rows), sampleRows)
				// Each pass resumes from the marks of the one before, and the last from the end of the file.
				for rows := whole.rows; len(rows) > 0; {
					p.after = &rows[min(random.IntN(sampleRows/2), len(rows)-1)]
					p.batchSize = 1 + random.IntN(1<<random.IntN(11))
					resumed := p.run(t)
					requireRest(t, whole, resumed, p.after)
					if p.after.position > textrows.SampleRows+mostAgain {
						require.Less(t, resumed.again, mostAgain)
					}
					rows = resumed.rows
				}
			})
		}
	}
}

func TestAFollowedFileResumesAsItWouldHaveGoneOn(t *testing.T) {
	for _, s := range textSamples(t, 3) {
		if !slices.Contains([]string{"plain.csv", "excel.csv", "latin.csv", "plain.log"}, s.name) {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p := s.write(t)
			whole := p.run(t)
			p.options = append(slices.Clip(p.options), file.Follow())
			p.last = whole.rows[len(whole.rows)-1].position
			followed := p.run(t)
			for _, covered := range []int{5000, 25_000, sampleRows - 10} {
				p.after = &followed.rows[covered]
				resumed := p.run(t)
				requireRest(t, whole, resumed, p.after)
				require.Less(t, resumed.again, max(mostAgain, 11_000-covered))
			}
		})
	}
}

func TestAFollowedFileThatHasResumedIsStillWatchedForARewrite(t *testing.T) {
	s := textSamples(t, 4)[0]
	p := s.write(t)
	rows := p.run(t).rows
	p.after = &rows[len(rows)-1]
	p.options = append(slices.Clip(p.options), file.Follow())
	split := p.open(t, io.Discard)
	p.start(t, split)
	_, err := split.Next(t.Context())
	require.NoError(t, err)
	rewritten, err := os.OpenFile(p.path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = rewritten.WriteString("K" + string(s.content[1:]) + "1,1,,2024-01-01,\n")
	require.NoError(t, errors.Join(err, rewritten.Close()))
	for err == nil {
		_, err = split.Next(t.Context())
	}
	require.ErrorContains(t, err, "truncated, rewritten or replaced")
}

func TestAMarkWithoutARestartOrWithUnknownFieldsResumes(t *testing.T) {
	for _, s := range slices.Concat(textSamples(t, 5)[:1], arrowSamples(t, 5)[2:]) {
		p := s.write(t)
		whole := p.run(t)
		row := whole.rows[sampleRows-500]
		for _, mark := range [][]byte{row.mark[:12], slices.Concat(row.mark[:13], []byte(`"later":[1],`), row.mark[13:])} {
			p.after = &seen{position: row.position, mark: mark}
			requireRest(t, whole, p.run(t), p.after)
		}
	}
}

func TestAColumnThatWasReadOtherwiseOrNotAtAllIsLearntFromTheStart(t *testing.T) {
	p := textSamples(t, 6)[0].write(t)
	whole := p.run(t)
	for name, c := range map[string]struct {
		earlier pass
		seeks   bool
	}{
		"unread numbers": {pass{unneeded: "n", options: p.options}, false},
		"unread text":    {pass{unneeded: "note", options: p.options}, true},
		"declared":       {pass{options: timeOptions(t, file.Column("n", "string"))}, false},
		"another mark":   {pass{options: timeOptions(t, file.Decimal(','))}, false},
	} {
		c.earlier.path = p.path
		c.earlier.batchSize = p.batchSize
		p.after = &c.earlier.run(t).rows[sampleRows-500]
		resumed := p.run(t)
		requireRest(t, whole, resumed, p.after)
		require.Equal(t, c.seeks, resumed.again < mostAgain, name)

		following := p
		following.options = append(slices.Clone(p.options), file.Follow())
		following.last = whole.rows[len(whole.rows)-2].position
		require.Equal(t, resumed.rows[0].position, following.run(t).rows[0].position, name)
	}
}

func TestOnlyAChangeInThePartThatWasReadIsRefused(t *testing.T) {
	for _, s := range textSamples(t, 7) {
		if strings.Count(s.name, ".") > 1 {
			continue // No byte of compressed text can change alone.
		}
		p := s.write(t)
		mark := p.run(t).rows[sampleRows/2].mark
		verify := func(content []byte) error {
			require.NoError(t, os.WriteFile(p.path, content, 0o600))
			return p.open(t, io.Discard).(engine.Replayer).Verify(t.Context(), mark)
		}
		changed := func(percent int) []byte {
			content := slices.Clone(s.content)
			from := len(content) * percent / 100
			content[from+slices.Index(content[from:], 'c')] = 'd'
			return content
		}
		require.ErrorContains(t, verify(changed(1)), "bytes differ", s.name)
		require.ErrorContains(t, verify(changed(48)), "bytes differ", s.name)
		require.Error(t, verify(s.content[:len(s.content)/4]), s.name)
		require.NoError(t, verify(changed(60)), s.name)
	}
}

func TestSkippedBytesCountAsProgress(t *testing.T) {
	for _, s := range slices.Concat(textSamples(t, 8), arrowSamples(t, 8)) {
		var read atomic.Int64
		p := s.write(t)
		p.after = &p.run(t).rows[sampleRows-500]
		p.options = append(slices.Clip(p.options), file.Progress(func(bytes, _ int64) { read.Store(bytes) }))
		p.run(t)
		require.InEpsilon(t, len(s.content), read.Load(), 0.02, s.name)
	}
}
