package seeded_test

import "slices"

// A job is a command without its input and outputs.
type job struct {
	args []string
	// other is a different job, and swapped, which may be nil, the same one with its columns in another order.
	other, swapped []string
	// streams is set if it can take a live input, and hasLate if it can have late rows.
	streams, hasLate, python bool
}

func windowJob(window string, more ...string) job {
	with := func(window string, aggregates ...string) []string {
		return slices.Concat([]string{"run", "--key=k", "--time=ts", "--out-of-order=100ms", "--window=" + window}, more, aggregates)
	}
	return job{
		args:    with(window, "--agg=s=sum(v)", "--agg=n=count()"),
		swapped: with(window, "--agg=n=count()", "--agg=s=sum(v)"),
		other:   with("tumbling:77s", "--agg=s=sum(v)", "--agg=n=count()"),
		streams: true,
		hasLate: true,
	}
}

func pythonJob(window string, more ...string) job {
	j := windowJob(window, more...)
	j.python = true
	return j
}

// usualJob takes every step in Python, so that they share a pass, which compiles unless a step has an effect.
func usualJob(window, aggregate string, steps ...string) job {
	with := func(window string) []string {
		return slices.Concat([]string{"run", "--map=job.py:parse"}, steps,
			[]string{"--time-fn=job.py:stamp", "--out-of-order=100ms", "--key-fn=job.py:key", "--window=" + window, "--agg=x=job.py:" + aggregate})
	}
	return job{args: with(window), other: with("tumbling:77s"), streams: true, python: true}
}

func sqlJob(query, other string) job {
	return job{args: []string{"sql", query}, other: []string{"sql", other}}
}

func streamingSQLJob(query, other string, flags ...string) job {
	return job{args: append([]string{"sql", query}, flags...), other: append([]string{"sql", other}, flags...), streams: true}
}

var builtInJobs = []job{
	windowJob("tumbling:500ms"),
	windowJob("sliding:2s/500ms", "--agg=f=first_value(v)"),
	windowJob("cumulate:2s/500ms", "--agg=m=max(v)"),
	windowJob("session:60ms", "--lateness=50ms"),
	windowJob("tumbling:2s", "--trigger=every:700ms"),
	windowJob("count:7"),
	windowJob("count:7/3"),
	sqlJob("SELECT k, v, ts FROM t ORDER BY v, ts", "SELECT v, k, ts FROM t ORDER BY v, ts"),
	sqlJob(
		"SELECT k, COUNT(DISTINCT v) AS d FROM (SELECT k, v FROM t) GROUP BY k",
		"SELECT k, COUNT(DISTINCT v) AS d FROM (SELECT v AS k, v FROM t) GROUP BY k"),
	streamingSQLJob("SELECT k, v, ts FROM t WHERE v > 300", "SELECT k, COUNT(*) AS n FROM t GROUP BY k"),
	streamingSQLJob("SELECT k, SUM(v) AS s FROM t GROUP BY k", "SELECT v, SUM(v) AS s FROM t GROUP BY v", "--changelog"),
	streamingSQLJob(
		"SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '1' SECOND PRECEDING) AS s FROM t",
		"SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '2' SECOND PRECEDING) AS s FROM t",
		"--time=ts", "--out-of-order=100ms"),
}

var pythonJobs = []job{
	pythonJob("sliding:1s/500ms", "--agg=x=job.py:Digest(v)"),
	pythonJob("session:60ms", "--lateness=50ms", "--agg=x=job.py:Digest(v)"),
	pythonJob("tumbling:500ms", "--filter=job.py:is_kept", "--flat-map=job.py:twice"),
	usualJob("tumbling:500ms", "Spending"),
	usualJob("sliding:1s/500ms", "Values"),
	usualJob("tumbling:500ms", "Values", "--flat-map=job.py:with_decoy", "--filter=job.py:drops_decoys_by_chance"),
}
