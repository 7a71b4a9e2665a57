package kafka_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/tests/internal/harness"
)

func read(f *harness.Folder, in topic, query string, settings ...string) harness.Outcome {
	f.T.Helper()
	return f.Transom("sql", query, "--table=t="+in.url(append(settings, "stop-at-end=true")...))
}

func TestRecordsBecomeRows(t *testing.T) {
	t.Parallel()
	f, in, out := newFolder(t, "say.py", "import json\ndef say(k, c, w):\n    yield json.dumps({'n': len(w)})\n"), newTopic(t, 1), newTopic(t, 1)
	in.send([]*kgo.Record{
		{Key: []byte("a"), Value: []byte("{\n\"v\": 9007199254740993}"), Timestamp: time.Now().Truncate(time.Hour), Headers: []kgo.RecordHeader{{Key: "from", Value: []byte("x")}}},
		{Key: []byte("tombstone")},
	})
	require.Equal(t, `{"v":9007199254740993}`+"\n", read(f, in, "SELECT * FROM t").OK().Stdout)
	require.Equal(t, `{"kafka_key":"a","kafka_headers":{"from":"x"},"m":0}`+"\n", read(f, in, "SELECT kafka_key, kafka_headers, MINUTE(kafka_timestamp) AS m FROM t").OK().Stdout)
	require.Equal(t, `{"value":"ewoidiI6IDkwMDcxOTkyNTQ3NDA5OTN9"}`+"\n", read(f, in, "SELECT * FROM t", "format=bytes").OK().Stdout)
	f.Transom("run", in.url("stop-at-end=true"), "--key=kafka_key", "--window=count:1", "--window-fn=say.py:say", "-o", out.url("value=result", "key=kafka_key")).OK()
	again := newTopic(t, 1)
	again.send([]*kgo.Record{{Key: []byte("own"), Value: []byte(`{"kafka_key":"field"}`)}})
	require.Equal(t, `{"kafka_key":"field","kafka_record_key":"own"}`+"\n", read(f, again, "SELECT kafka_key, kafka_record_key FROM t").OK().Stdout)
	written := out.committed(1)[0]
	require.Equal(t, []string{"a", `{"n": 1}`}, []string{string(written.Key), string(written.Value)})
}

func TestWhereAJobStarts(t *testing.T) {
	t.Parallel()
	f, in, group, then := newFolder(t), newTopic(t, 1), newName(), time.Now().Add(-time.Hour).Truncate(time.Second)
	client := newClient(t, kgo.TransactionalID(newName()), kgo.DefaultProduceTopic(in.name))
	for v := range 4 { // The markers leave gaps in the offsets, and the second record is aborted.
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Value: fmt.Appendf(nil, `{"v":%d}`, v), Timestamp: then.Add(time.Duration(v) * time.Second)}).FirstErr())
		require.NoError(t, client.EndTransaction(t.Context(), v != 1))
	}
	await(t, func() bool {
		ends, _ := in.admin.ListCommittedOffsets(t.Context(), in.name)
		return ends[in.name][0].Offset == 8
	})
	await(t, func() bool {
		return in.admin.CommitAllOffsets(t.Context(), group, kadm.Offsets{in.name: {0: {Topic: in.name, At: 5, LeaderEpoch: -1}}}) == nil
	})
	for start, want := range map[string]string{"earliest": "0 2 3", "latest": "", "committed:" + group: "3", then.UTC().Format(time.RFC3339): "0 2 3"} {
		require.Equal(t, want, strings.Join(read(f, in, "SELECT v FROM t", "start="+start).Column("v"), " "), start)
	}
	timed := newTopic(t, 1)
	for v := range 3 {
		timed.send([]*kgo.Record{{Value: fmt.Appendf(nil, `{"v":%d}`, v), Timestamp: then.Add(time.Duration(v) * time.Second)}})
	}
	require.Equal(t, []string{"1", "2"}, read(f, timed, "SELECT v FROM t", "start="+then.Add(time.Second).UTC().Format(time.RFC3339)).Column("v"))
}

func TestBadRecordsAndResultsAreNamed(t *testing.T) {
	t.Parallel()
	f, in, out, rejected := newFolder(t, "big.py", "import os\ndef big(k, c, w):\n    yield os.urandom(2_000_000).hex()\n"), newTopic(t, 2), newTopic(t, 1), newTopic(t, 1)
	in.put(1, `{"k":"key7"}`, `{"k":`, `{"k":"key7"}`)
	read(f, in, "SELECT k FROM t").Fails(1, in.name+" partition 1, offset 1")
	job := []string{"run", in.url("stop-at-end=true"), "--key=k", "--window=count:2", "--rejected", rejected.url(), "-o", out.url()}
	require.Contains(t, f.Transom(append(job, "--agg=n=count()", "--checkpoint=a")...).OK().Summary(), "2 used + 0 filtered + 0 late + 1 rejected")
	require.Contains(t, rejected.values(1)[0], `"source":"`+in.name+` partition 1","position":1,`)
	f.Transom(append(job, "--window-fn=big.py:big")...).Fails(1, `k="key7"`, "more than a record may")
	f.Transom(append(job, "--window-fn=big.py:big", "--checkpoint=b")...).Fails(1, `k="key7"`, "more than a record may")
}

func TestOneProcessResumesAndNeverSkipsDeletedOffsets(t *testing.T) {
	t.Parallel()
	f, in := newFolder(t), newTopic(t, 2)
	job := []string{"run", in.url(), "--window=count:2", "--agg=n=sum(v)", "--checkpoint", newBucket(), "--checkpoint-every=50ms", "-o", "out.csv"}
	for round, want := range []string{"n\n3\n", "n\n3\n4\n5\n"} {
		in.put(0, `{"v":1}`, `{"v":2}`, `{"v":3}`)
		f.Write("out.csv", []string{"", "n\n3\nhalf a li"}[round])
		p := start(f, job...)
		await(t, func() bool { return f.Read("out.csv") == want })
		p.stop()
	}
	in.put(0, `{"v":1}`, `{"v":2}`)
	_, err := in.admin.DeleteRecords(t.Context(), kadm.Offsets{in.name: {0: {Topic: in.name, At: 7}}})
	require.NoError(t, err)
	f.Transom(job...).Fails(1, "no longer has offset 6")
}

func TestAFileReachesKafkaOnceAcrossKills(t *testing.T) {
	t.Parallel()
	_, file := events(20_000)
	f, out := newFolder(t, "in.jsonl", file), newTopic(t, 2)
	job := append([]string{"run", "in.jsonl"}, totals("page", "tumbling:1s")...)
	want := sortedLines(f.Transom(job...).OK().Stdout)
	job = append(job, "-o", out.url(), "--checkpoint=state", "--checkpoint-every=20ms", "--batch-size=5")
	for round := range 2 {
		p := start(f, job...)
		await(t, func() bool {
			ends, _ := out.admin.ListEndOffsets(t.Context(), out.name)
			return ends[out.name][0].Offset+ends[out.name][1].Offset > int64(1000+1500*round)
		})
		_ = p.Process.Kill()
		<-p.ended
	}
	f.Transom(job...).OK()
	require.Equal(t, want, out.values(len(want)))
}

func TestLoginsAndBadAddresses(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // It is here for its certificate.
	web.Close()
	secured := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in"), kfake.TLS(web.TLS), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "ann", "open sesame"))
	defer secured.Close()
	f := newFolder(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})), "right", "open sesame\n", "wrong", "open barley")
	try := func(password, address string) harness.Outcome {
		f.Env = []string{"TRANSOM_KAFKA_CA_FILE=ca.pem", "TRANSOM_KAFKA_USER=ann", "TRANSOM_KAFKA_PASSWORD_FILE=" + password}
		outcome := f.Transom("sql", "SELECT * FROM t", "--table=t=kafka://"+address)
		require.NotRegexp(t, "sesame|barley", outcome.Stderr)
		return outcome
	}
	address := secured.ListenAddrs()[0] + "/in?stop-at-end=true&sasl=scram-sha-256"
	try("right", address+"&tls=true").OK()
	try("wrong", address+"&tls=true").Fails(1, "login")
	try("right", address).Fails(1, "TLS")
	try("right", "ann:sesame@"+address).Fails(2, "TRANSOM_KAFKA_PASSWORD")
	try("right", address+"&grop=a").Fails(2, "group")
	try("right", web.Listener.Addr().String()+"/in").Fails(1, "cannot reach Kafka")
	try("right", brokers+"/absent").Fails(1, `"absent" does not exist`)
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	f, in := newFolder(t), newTopic(t, 2)
	in.put(0, fmt.Sprintf(`{"page":"a","v":7,"ts":%d}`, epoch+1), fmt.Sprintf(`{"page":"b","v":7,"ts":%d}`, epoch+1))
	p := start(f, append([]string{"run", in.url(), "--metrics=0", "--checkpoint=state", "--checkpoint-every=50ms"}, totals("page", "tumbling:1s")...)...)
	p.says("/metrics")
	address := regexp.MustCompile(`http://127.0.0.1:\d+/metrics`).FindString(p.log())
	for _, line := range []string{
		`transom_rows_total{fate="in"} 2`, `transom_live_windows 2`, `transom_function_counter{function="total.py:Total",name="seen.rows"} 2`,
		`transom_split_lag{split="` + in.name + ` partition 1"} 0`, `transom_split_watermark_seconds{split="` + in.name + ` partition 0"} 1.699999999e\+09`,
		`transom_task_seconds_total{task="total.py:Total"} \d.*`, `transom_worker_peak_bytes [1-9].*`, `transom_worker_restarts_total 0`, `transom_checkpoint_bytes [1-9].*`,
	} {
		require.Eventually(t, func() bool {
			response, err := http.Get(address)
			if err != nil {
				return false
			}
			body, _ := io.ReadAll(response.Body)
			return response.Body.Close() == nil && regexp.MustCompile("(?m)^"+line+"$").Match(body)
		}, time.Minute, 50*time.Millisecond, line)
	}
	p.stop()
}

func TestTheLibraryLinksNeitherKafkaNorS3(t *testing.T) {
	t.Parallel()
	linked := (&harness.Folder{T: t, Path: harness.Root()}).Exec("go", "list", "-deps", "./examples/weightedavg").OK().Stdout
	require.Contains(t, linked, "transom/engine/sql")
	require.NotRegexp(t, "franz-go|gocloud|aws|prometheus", linked)
}

func TestTheExampleOfTwoProcesses(t *testing.T) {
	t.Parallel()
	said := (&harness.Folder{T: t, Path: harness.Root()}).Exec("go", "run", "./examples/group", "-brokers", brokers).OK().Stdout
	require.Contains(t, said, "60 results, which count 6000 readings")
}
