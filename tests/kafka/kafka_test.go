// Package kafka_test runs on an in-process broker or, with TRANSOM_TEST_SERVERS=real, on Apache Kafka and S3.
package kafka_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/tests/internal/servers"
)

var (
	brokers string
	// These are nil unless the servers are real.
	realKafka, realS3 *servers.Server
)

func TestMain(m *testing.M) {
	if os.Getenv("TRANSOM_TEST_SERVERS") != "real" {
		brokers = kfake.MustCluster(kfake.NumBrokers(1)).ListenAddrs()[0]
		harness.Main(m)
	}
	kafkaDir, _ := os.MkdirTemp("", "transom-kafka-")
	s3Dir, _ := os.MkdirTemp("", "transom-s3-")
	var err error
	if realKafka, err = servers.Kafka(kafkaDir); err != nil {
		log.Fatal(err)
	}
	if realS3, err = servers.S3(s3Dir, "state"); err != nil {
		realKafka.Kill()
		log.Fatal(err)
	}
	brokers = realKafka.Address
	harness.Main(m, realKafka.Kill, realS3.Kill, func() { _ = cmp.Or(os.RemoveAll(kafkaDir), os.RemoveAll(s3Dir)) })
}

func newName() string { return "t" + strings.ToLower(rand.Text()[:10]) }

const totalClass = `
class Total:
    def open(self, context): self.rows = context.get_metrics_group().add_group("seen").counter("rows")
    def create_accumulator(self): return 0
    def add(self, v, acc): self.rows.inc(); return acc + v
    def get_result(self, acc) -> int: return acc
    def merge(self, a, b): return a + b
`

func newFolder(t *testing.T, files ...string) *harness.Folder {
	f := harness.NewFolder(t, append(files, "total.py", totalClass)...)
	f.Env = []string{"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=", "AWS_EC2_METADATA_DISABLED=true"}
	return f
}

// newBucket returns a checkpoint location: on S3 if that is running, and otherwise a folder.
func newBucket() string {
	if realS3 == nil {
		return newName()
	}
	return fmt.Sprintf("s3://state/%s?region=us-east-1&use_path_style=true&endpoint=http://%s", newName(), realS3.Address)
}

func newClient(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(brokers), kgo.MetadataMinAge(100 * time.Millisecond), kgo.UnknownTopicRetries(100)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// newBroker starts an in-process broker for one test, which may make it fail.
func newBroker(t *testing.T) (cluster *kfake.Cluster, address string) {
	cluster = kfake.MustCluster(kfake.NumBrokers(1))
	t.Cleanup(cluster.Close)
	return cluster, cluster.ListenAddrs()[0]
}

type topic struct {
	t             *testing.T
	brokers, name string
	admin         *kadm.Client
}

func topicAt(t *testing.T, brokers, name string) topic {
	return topic{t, brokers, name, kadm.NewClient(newClient(t, kgo.SeedBrokers(brokers)))}
}

func newTopic(t *testing.T, partitions int32) topic {
	return topicAt(t, brokers, newName()).create(partitions, nil)
}

func (p topic) create(partitions int32, configs map[string]*string) topic {
	_, err := p.admin.CreateTopic(p.t.Context(), partitions, 1, configs, p.name)
	require.NoError(p.t, err)
	p.awaitPartitions(int(partitions))
	return p
}

func (p topic) awaitPartitions(count int) {
	await(p.t, func() bool {
		ends, err := p.admin.ListEndOffsets(p.t.Context(), p.name)
		return cmp.Or(err, ends.Error()) == nil && len(ends[p.name]) == count
	})
}

// grow adds a partition, and returns the moment that the broker reports it. A busy broker hears late from its controller.
func (p topic) grow(to int) {
	_, err := p.admin.UpdatePartitions(p.t.Context(), to, p.name)
	require.NoError(p.t, err)
	client, request := p.client(), kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &p.name}}
	require.Eventually(p.t, func() bool {
		response, err := request.RequestWith(p.t.Context(), client)
		return err == nil && len(response.Topics[0].Partitions) == to
	}, 2*time.Minute, time.Millisecond)
}

func (p topic) client(options ...kgo.Opt) *kgo.Client {
	return newClient(p.t, append(options, kgo.SeedBrokers(p.brokers), kgo.DefaultProduceTopic(p.name))...)
}

func (p topic) url(settings ...string) string {
	return strings.TrimSuffix("kafka://"+p.brokers+"/"+p.name+"?"+strings.Join(settings, "&"), "?")
}

// put writes values to one partition.
func (p topic) put(partition int32, values ...string) { p.producer()(partition, values...) }

// producer returns put with one client for all its calls.
func (p topic) producer() func(partition int32, values ...string) {
	client := p.client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	return func(partition int32, values ...string) {
		var records []*kgo.Record
		for _, value := range values {
			records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
		}
		require.NoError(p.t, client.ProduceSync(p.t.Context(), records...).FirstErr())
	}
}

func (p topic) send(records []*kgo.Record, options ...kgo.Opt) {
	require.NoError(p.t, p.client(options...).ProduceSync(p.t.Context(), records...).FirstErr())
}

// committed waits for count records, and returns all that follow them closely too.
func (p topic) committed(count int) (records []*kgo.Record) {
	client := p.client(kgo.ConsumeTopics(p.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		ctx, cancel := context.WithTimeout(p.t.Context(), 500*time.Millisecond)
		fetched := client.PollFetches(ctx).Records()
		cancel()
		if len(fetched) == 0 && len(records) >= count {
			break
		}
		records = append(records, fetched...)
	}
	return records
}

func (p topic) values(count int) (values []string) {
	for _, record := range p.committed(count) {
		values = append(values, string(record.Value))
	}
	return slices.Sorted(slices.Values(values))
}

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(text), "\n")))
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 50*time.Millisecond)
}

// A process is the command in the background.
type process struct {
	*exec.Cmd
	f     *harness.Folder
	file  string
	ended chan struct{}
}

func start(f *harness.Folder, args ...string) *process {
	return startProgram(f, harness.Binary(f.T), args...)
}

func startProgram(f *harness.Folder, program string, args ...string) *process {
	p := &process{f.Command(program, args...), f, newName() + ".log", make(chan struct{})}
	file, err := os.Create(f.Write(p.file, ""))
	require.NoError(f.T, err)
	p.Stdout, p.Stderr = file, file
	require.NoError(f.T, cmp.Or(p.Start(), file.Close()))
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	f.T.Cleanup(func() {
		<-p.ended
		if f.T.Failed() {
			f.T.Logf("a process said:\n%s", p.log())
		}
	})
	return p
}

func (p *process) log() string { return p.f.Read(p.file) }

func (p *process) says(text string) {
	p.f.T.Helper()
	require.Eventually(p.f.T, func() bool { return strings.Contains(p.log(), text) }, 2*time.Minute, 50*time.Millisecond, text)
}

func (p *process) ends() {
	p.f.T.Helper()
	select {
	case <-p.ended:
	case <-time.After(2 * time.Minute):
		require.Fail(p.f.T, "the process has not ended")
	}
}

func (p *process) succeeds() {
	p.f.T.Helper()
	p.ends()
	require.True(p.f.T, p.ProcessState.Success())
}

func (p *process) fails(parts ...string) {
	p.f.T.Helper()
	p.ends()
	require.Equal(p.f.T, 1, p.ProcessState.ExitCode())
	for _, part := range parts {
		require.Contains(p.f.T, p.log(), part)
	}
}

func (p *process) stop() {
	p.f.T.Helper()
	require.NoError(p.f.T, p.Process.Signal(os.Interrupt))
	p.succeeds()
}
