package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
)

func succeed(t *testing.T, before, after []plan.Handle, leave plan.Leave) (*plan.Plan, *plan.Succession, error) {
	t.Helper()
	p := mustBuild(t, after...)
	succession, err := p.Succeed(checkpointOf(mustBuild(t, before...).Record()), p.Record(), leave)
	return p, succession, err
}

func ends(handles ...plan.Handle) []plan.Handle { return handles }

func keyedRows() plan.Handle { return readFile("in.csv").Then(timedBy("ts")).Then(keyedBy("k")) }

func TestAnotherKeyWindowOrTimeIsRefused(t *testing.T) {
	for _, name := range []string{"", "sums"} {
		sums := func(rows plan.Handle, size string) []plan.Handle {
			return ends(rows.Then(windowOf(size, "sum")).Named(name).Then(writeTo("out.csv")))
		}
		for want, changed := range map[string][]plan.Handle{
			"window 5m":            sums(keyedRows(), "5m"),
			"key by j":             sums(keyedRows().Then(keyedBy("j")), "1m"),
			"event time from seen": sums(keyedRows().Then(timedBy("seen")), "1m"),
		} {
			_, _, err := succeed(t, sums(keyedRows(), "1m"), changed, plan.Leave{})
			require.ErrorContains(t, err, "different job")
			require.ErrorContains(t, err, want)

			_, succession, err := succeed(t, sums(keyedRows(), "1m"), changed, plan.Leave{DroppedState: true})
			if name != "" {
				require.ErrorContains(t, err, `in which "sums" is`)
				continue
			}
			require.NoError(t, err)
			require.Contains(t, succession.Dropped, 3)
			require.Len(t, succession.Notes, 2)
		}
	}
}

func TestLikeOperatorsThatCannotBeToldApartNeedAName(t *testing.T) {
	rows := keyedRows()
	branch := func(name string) plan.Handle {
		return rows.Then(filterBy("")).Then(windowOf("1m", "sum")).Named(name).Then(writeTo(""))
	}
	both := ends(branch(""), branch(""))
	_, _, err := succeed(t, both, ends(branch("")), plan.Leave{DroppedState: true})
	require.ErrorContains(t, err, "not clear whose state is whose")

	second := mustBuild(t, both...).Record()[7]
	require.ErrorContains(t, err, second.ID)
	p, succession, err := succeed(t, both, ends(branch(second.ID)), plan.Leave{DroppedState: true})
	require.NoError(t, err)
	require.Equal(t, second.Owner, succession.Before(p.Nodes[4]).Owner)

	p, succession, err = succeed(t, ends(branch("")), ends(branch("new"), branch("")), plan.Leave{})
	require.NoError(t, err)
	require.Nil(t, succession.Before(p.Nodes[4]))
	require.NotNil(t, succession.Before(p.Nodes[7]))
}

func TestAnOutputThatReturnsGoesOnWhereItWas(t *testing.T) {
	sums := keyedRows().Then(windowOf("1m", "sum"))
	results, late := sums.Then(writeTo("out.csv")), sums.Port("late").Then(writeTo("late.csv"))
	_, without, err := succeed(t, ends(results, late), ends(results, sums.Then(writeTo("copy.csv"))), plan.Leave{})
	require.NoError(t, err)
	require.Empty(t, without.Dropped)
	require.Equal(t, 3, without.Job[5].Output)

	p := mustBuild(t, late, results)
	again, err := p.Succeed(checkpointOf(without.Job, without.Removed...), p.Record(), plan.Leave{})
	require.NoError(t, err)
	require.Equal(t, []int{5, 2}, []int{again.Job[4].Owner, again.Job[4].Output})
	require.Equal(t, "copy.csv", again.Removed[0].Target)
}

// A branch is a window with its own steps. Its number shows in nothing but what the traits flag.
type branch struct {
	number, filters                    int
	size                               string
	isNamed, hasFile, hasOwnAggregates bool
}

func drawBranch(random *rand.Rand, number int) branch {
	b := branch{number: number, filters: random.IntN(3), size: fmt.Sprint(random.IntN(2))}
	switch random.IntN(3) {
	case 0:
		b.isNamed = true
	case 1:
		b.hasFile = true
	default:
		b.hasOwnAggregates = true
	}
	return b
}

// planOf also returns the position of each branch's window.
func planOf(t *testing.T, branches []branch, commonFilters int) (*plan.Plan, map[int]int) {
	rows := readFile("in.csv").Then(timedBy("ts"))
	for range commonFilters {
		rows = rows.Then(filterBy(""))
	}
	var all []plan.Handle
	for _, b := range branches {
		h := rows.Then(keyedBy("k"))
		for range b.filters {
			h = h.Then(filterBy(""))
		}
		window, sink := windowOf(b.size, "sum"), writeTo("")
		if b.hasOwnAggregates {
			window = windowOf(b.size, fmt.Sprint("own", b.number))
		}
		if b.hasFile {
			sink = writeTo(fmt.Sprint(b.number, ".csv"))
		}
		h = h.Then(window)
		if b.isNamed {
			h = h.Named(fmt.Sprint("branch", b.number))
		}
		all = append(all, h.Then(sink))
	}
	p, windows := mustBuild(t, all...), map[int]int{}
	for i, end := range p.Ends() {
		windows[branches[i].number] = end.Inputs[0].From.Index
	}
	return p, windows
}

func TestEachWindowKeepsItsOwnStateThroughASeriesOfChanges(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		branches := []branch{drawBranch(random, 0), drawBranch(random, 1)}
		p, windows := planOf(t, branches, 0)
		saved := checkpointOf(p.Record())
		owners := map[int]int{0: windows[0], 1: windows[1]}
		for number := 2; number < 10; number++ {
			var leave plan.Leave
			var gone []int
			if random.IntN(3) == 0 && len(branches) > 1 {
				leave.DroppedState = true
				gone = []int{owners[branches[0].number]}
				branches = branches[1:]
			} else if random.IntN(2) == 0 {
				branches = append(branches, drawBranch(random, number))
			}
			random.Shuffle(len(branches), func(i, j int) { branches[i], branches[j] = branches[j], branches[i] })
			branches[0].filters = random.IntN(3)

			p, windows = planOf(t, branches, random.IntN(3))
			if gone != nil {
				_, err := p.Succeed(saved, p.Record(), plan.Leave{})
				require.ErrorContains(t, err, "throw that state away", "seed %d", seed)
			}
			succession, err := p.Succeed(saved, p.Record(), leave)
			require.NoError(t, err, "seed %d", seed)
			require.Subset(t, succession.Dropped, gone, "seed %d", seed)
			for number, at := range windows {
				owner := succession.Job[at].Owner
				if known, wasThere := owners[number]; wasThere {
					require.Equal(t, known, owner, "seed %d", seed)
					require.NotContains(t, succession.Dropped, owner, "seed %d", seed)
				} else {
					require.False(t, slices.ContainsFunc(saved.Job, func(n checkpoint.Node) bool { return n.Owner == owner }), "seed %d", seed)
				}
				owners[number] = owner
			}
			saved = checkpointOf(succession.Job, succession.Removed...)
		}
	}
}

func TestOutputsOfVersion1GoByTheirOrder(t *testing.T) {
	rows := readFile("in.csv")
	old := ends(rows.Then(writeTo("out.csv")), rows.Then(writeTo("")))
	for name, c := range map[string]struct{ before, after []plan.Handle }{
		"unchanged":        {old, old},
		"a callback added": {old[:1], old},
		"a file added":     {old[:1], ends(old[0], rows.Then(writeTo("new.csv")))},
		"a callback gone":  {old, old[:1]},
	} {
		saved := checkpointOf(mustBuild(t, c.before...).Record())
		for at := range saved.Job {
			saved.Job[at].Detail = ""
			saved.Job[at].Target = ""
		}
		p := mustBuild(t, c.after...)
		succession, err := p.Succeed(saved, p.Record(), plan.Leave{})
		require.NoError(t, err, name)
		require.Equal(t, 1, succession.Job[1].Owner, name)
	}
}
