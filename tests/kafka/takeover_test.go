package kafka_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
)

func TestAChangedJobThatCannotOpenLeavesTheOldOneWhole(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		records, lines := events(1000)
		d.runOn(pagesTo("pages"), records[:700])
		other := newTopic(t, 1)
		for _, mistaken := range []pipeline{
			func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
				return rows.Select("typo").To(to("pages"))
			},
			func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
				totals := sumAll(timed(rows), time.Hour)
				return totals.To(to("pages")).And(totals.To(kafka.Sink(brokers, other.name, kafka.KeyFrom("typo"))))
			},
		} {
			require.ErrorContains(t, d.start(d.job(mistaken), engine.AllowDroppedState()).outcome(), "typo")
		}
		d.in.send(records[700:])
		d.finish(pagesTo("pages"))
		d.hasWritten(inOneProcess(t, pagesTo("pages"), lines))
	})
}

func TestOneTopicInThePlaceOfTwoIsRefused(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		records, _ := events(1000)
		into := func(names ...string) pipeline {
			return func(rows engine.Stream, to func(string) engine.Sink) (job engine.Job) {
				pages := sumBy(timed(rows), "page", time.Second)
				for _, name := range names {
					job = job.And(pages.To(to(name)))
				}
				return job
			}
		}
		m := d.start(d.job(into("a", "b")))
		d.in.send(records)
		d.outputs["a"].committed(1)
		m.stop()
		require.ErrorContains(t, d.start(d.job(into("c"), kafka.StopAtEnd())).outcome(), "keep that output")
	})
}

func TestAProcessOfAJobThatNeverCommittedMixesNoRowIntoTheNext(t *testing.T) {
	t.Parallel()
	records, lines := events(1000)
	d := deploy(t, 2)
	by := func(key string) pipeline {
		return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
			return sumBy(timed(rows).Derive("bucket", engine.Func(func(v int64) int64 { return v % 7 }).On("v")), key, time.Hour).To(to("out"))
		}
	}
	old := d.start(d.job(by("page"))).joins()
	later := d.start(d.job(by("bucket"))).joins()
	d.in.send(records)
	require.Error(t, old.outcome())
	later.stop()
	d.finish(by("bucket"))
	d.hasWritten(inOneProcess(t, by("bucket"), lines))
}

func TestAProcessOfTheOldJobEndsThoughNoRowsCross(t *testing.T) {
	t.Parallel()
	records, _ := events(500)
	d := deploy(t, 2)
	copying := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return rows.Select("ts").To(to("raw"))
	}
	d.in.send(records)
	old := d.start(d.job(copying))
	old.awaits(d.hasRead)
	later := d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return copying(rows, to).And(rows.Select("v").To(to("second")))
	})).joins()
	require.Error(t, old.outcome())
	later.stop()
}

func TestANewOperatorHearsTheWatermarkOfAQuietPartition(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		d.in.put(0, visit("a", 1_000_000))
		d.in.put(1, visit("a", 0))
		d.runOn(pagesTo("pages"), nil)
		m := d.start(d.job(func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
			rows = timed(rows)
			return sumBy(rows, "page", 5*time.Second).To(to("pages")).And(sumAll(rows, time.Second).To(to("new")))
		}))
		d.in.put(1, visit("a", 10_000), visit("a", 50_000))
		require.Len(t, d.outputs["new"].committed(1), 1)
		m.stop()
	})
}

func TestAPartitionThatWasIdleAtTheStopIsWaitedForAgain(t *testing.T) {
	deployBothWays(t, func(t *testing.T, d *deployment) {
		job := func(idle time.Duration) pipeline {
			return func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
				pages := sumBy(timed(rows, engine.IdleTimeout(idle)), "page", time.Second)
				return pages.To(to("pages")).And(pages.Late().To(to("late")))
			}
		}
		d.in.put(0, visit("a", 0))
		d.in.put(1, visit("a", 0))
		m := d.start(d.job(job(time.Second)))
		d.outputs["pages"].committed(1)
		m.stop()
		var backlog []string
		for second := range 100 {
			backlog = append(backlog, visit("a", 3_600_000+1000*second))
		}
		d.in.put(0, backlog...)
		d.in.put(1, backlog...)
		d.finish(job(time.Minute))
		require.Empty(t, d.outputs["late"].values(0))
	})
}

func TestAFailedFirstJobDoesNotNarrowTheNext(t *testing.T) {
	t.Parallel()
	d := deploy(t, 3)
	records, _ := events(300)
	d.in.send(records)
	unkeyed := func(rows engine.Stream, to func(string) engine.Sink) engine.Job {
		return sumAll(rows.EventTime("typo"), time.Hour).To(to("pages"))
	}
	require.ErrorContains(t, d.start(d.job(unkeyed)).outcome(), "typo")
	d.finish(pagesTo("pages"))
	require.Contains(t, d.f.Read("state/revision-000002.json"), `"starts":[0,0,0]`)
}
