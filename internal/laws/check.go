// Package laws tests an aggregate against the laws that windows rely on. It speaks only the
// aggregate contract, so it serves every language.
package laws

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/window"
)

const (
	resultName = "result"
	// shownRows is the most rows of a failing input that a report lists.
	shownRows = 12
)

// A Finding is the outcome for one law.
type Finding struct {
	// Text says that the law holds, or how it is broken.
	Text string
	// Broken is set if the aggregate is wrong. A Remark is neither right nor wrong.
	Broken, Remark bool
	// Detail and Rows give the smallest input found that shows it.
	Detail string
	Rows   []string
}

// String writes the finding on one or more lines.
func (f Finding) String() string {
	mark := "ok   "
	if f.Broken {
		mark = "FAIL "
	} else if f.Remark {
		mark = "note "
	}
	lines := []string{mark + f.Text}
	if f.Rows != nil {
		lines = append(lines, fmt.Sprintf("smallest input, %d row(s):", len(f.Rows)))
		for _, row := range f.Rows[:min(len(f.Rows), shownRows)] {
			lines = append(lines, "  "+row)
		}
		lines = append(lines, strings.Split(f.Detail, "\n")...)
	}
	return strings.Join(lines, "\n       ")
}

// Check tries an aggregate on some rows, of which there is at least one.
func Check(ctx context.Context, host *aggregate.Host, spec aggregate.Spec, rows arrow.Record) (findings []Finding, err error) {
	open := func(plan aggregate.Plan) (*subject, error) {
		plan.Host = host
		plan.Keys = arrow.NewSchema(nil, nil)
		plan.Windows = window.KindSession
		instance, refs, err := instances.Open(ctx, instances.Work{Specs: []aggregate.Spec{spec.As(resultName)}}, rows.Schema(), plan)
		if err != nil {
			return nil, err
		}
		args, err := refs.Get(rows)
		if err != nil {
			return nil, errors.Join(err, instance.Close(ctx))
		}
		return &subject{ctx, instance, args}, nil
	}
	plain, err := open(aggregate.Plan{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ctx.Err(), plain.instance.Close(ctx)) }()
	for _, law := range basicLaws {
		finding := plain.judge(law)
		findings = append(findings, finding)
		if law.basic && finding.Broken {
			return append(findings, Finding{Text: "the other laws cannot be judged until that is fixed", Remark: true}), nil
		}
	}
	if merging, refusal := open(aggregate.Plan{Merges: true}); refusal != nil {
		findings = append(findings, Finding{Text: "there is no merge, so it cannot be used where sessions meet", Remark: true})
	} else {
		findings = append(findings, merging.judgeAll(mergeLaws...)...)
		err = merging.instance.Close(ctx)
	}
	if retracting, refusal := open(aggregate.Plan{Retracts: true}); refusal == nil {
		findings = append(findings, retracting.judge(retractLaw))
		err = errors.Join(err, retracting.instance.Close(ctx))
	}
	order := plain.judge(orderLaw)
	if order.Broken && plain.instance.OrderFree() {
		order.Text += ", though it is declared order-free"
	} else {
		order.Broken = false
		order.Remark = true
	}
	return append(findings, order), err
}

func (s *subject) judgeAll(laws ...law) (findings []Finding) {
	for _, law := range laws {
		findings = append(findings, s.judge(law))
	}
	return findings
}

func (s *subject) judge(l law) Finding {
	for _, rows := range s.inputs() {
		if s.fault(l, rows) == "" {
			continue
		}
		rows = s.shrink(l, rows)
		finding := Finding{Text: l.broken, Broken: true, Detail: s.fault(l, rows)}
		for _, row := range rows {
			finding.Rows = append(finding.Rows, columns.Describe(s.args, int(row)))
		}
		return finding
	}
	return Finding{Text: l.holds}
}

func (s *subject) fault(l law, rows []uint32) string {
	t := &trial{subject: s}
	fault := l.test(t, rows)
	if t.err == nil {
		return fault
	}
	return t.err.Error()
}

// inputs returns seeded choices of rows, each in the input's order, small ones first and last of all the whole.
func (s *subject) inputs() (inputs [][]uint32) {
	total := int(s.args.NumRows())
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 2, 3, 4, 6, 12, 40, total} {
		for try := 0; size <= total && (try == 0 || try < 8 && size < total); try++ {
			var rows []uint32
			for _, row := range slices.Sorted(slices.Values(random.Perm(total)[:size])) {
				rows = append(rows, uint32(row))
			}
			inputs = append(inputs, rows)
		}
	}
	return inputs
}

// shrink drops ever smaller stretches of rows for as long as the law stays broken.
func (s *subject) shrink(l law, rows []uint32) []uint32 {
	for stretch := len(rows) / 2; stretch > 0 && len(rows)/stretch <= 64; stretch /= 2 {
		for from := 0; from+stretch <= len(rows) && stretch < len(rows); {
			if fewer := slices.Concat(rows[:from], rows[from+stretch:]); s.fault(l, fewer) != "" {
				rows = fewer
			} else {
				from += stretch
			}
		}
	}
	return rows
}
