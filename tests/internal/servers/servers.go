// Package servers runs a real Kafka broker and a real S3 server on the loopback, from what the Makefile
// has put in .tools.
package servers

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/tests/internal/harness"
)

// A Server is a child process that keeps its data in a folder.
type Server struct {
	Address string
	args    []string
	dir     string
	answers func() error
	command *exec.Cmd
}

func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// Start returns once the server answers. It may follow Kill.
func (s *Server) Start() (err error) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	s.command = exec.Command(s.args[0], s.args[1:]...)
	s.command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir} // The user's own credentials are none of its business.
	s.command.Dir, s.command.Stdout, s.command.Stderr = s.dir, log, log
	if err := cmp.Or(s.command.Start(), log.Close()); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if err = s.answers(); err == nil {
			return nil
		}
	}
	s.Kill()
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("%s does not answer: %w\n%s", s.args[0], err, said)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	_ = s.command.Process.Kill()
	_ = s.command.Wait()
}

const brokerSettings = `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d
advertised.listeners=PLAINTEXT://127.0.0.1:%[1]d
controller.quorum.voters=1@127.0.0.1:%[2]d
controller.listener.names=CONTROLLER
log.dirs=data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.replication.factor=1
offsets.topic.num.partitions=3
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=3
`

// Kafka starts a broker in KRaft mode.
func Kafka(dir string) (*Server, error) {
	ports, err := freePorts(2)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "broker.properties"), fmt.Appendf(nil, brokerSettings, ports[0], ports[1]), 0o600)
	}
	if err != nil {
		return nil, err
	}
	libraries := filepath.Join(harness.Root(), ".tools", "kafka", "*")
	format := exec.Command("java", "-cp", libraries, "kafka.tools.StorageTool", "format", "--cluster-id", "dHJhbnNvbS10ZXN0cy0wMQ", "--config", "broker.properties")
	format.Dir = dir
	if said, err := format.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot format the broker's folder: %w\n%s", err, said)
	}
	s := &Server{Address: fmt.Sprint("127.0.0.1:", ports[0]), dir: dir, args: []string{"java", "-Xmx1g", "-cp", libraries, "kafka.Kafka", "broker.properties"}}
	s.answers = func() error {
		client, err := kgo.NewClient(kgo.SeedBrokers(s.Address))
		if err != nil {
			return err
		}
		defer client.Close()
		return client.Ping(context.Background())
	}
	return s, s.Start()
}

// The anonymous identity is there to make the bucket.
const identities = `{"identities": [{"name": "anonymous", "actions": ["Admin"]},
  {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Read", "Write", "List"]}]}`

// S3 starts SeaweedFS, with one bucket. The access key and its secret are both "test".
func S3(dir, bucket string) (*Server, error) {
	ports, err := freePorts(8)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "identities.json"), []byte(identities), 0o600)
	}
	if err != nil {
		return nil, err
	}
	s := &Server{Address: fmt.Sprint("127.0.0.1:", ports[0]), dir: dir, args: []string{
		filepath.Join(harness.Root(), ".tools", "s3", "bin", "weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.volumeSizeLimitMB=32", "-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=identities.json",
	}}
	for i, name := range []string{"s3", "master", "volume", "filer"} {
		s.args = append(s.args, fmt.Sprintf("-%s.port=%d", name, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", name, ports[2*i+1]))
	}
	s.answers = func() error {
		request, _ := http.NewRequest(http.MethodPut, "http://"+s.Address+"/"+bucket, nil)
		response, err := http.DefaultClient.Do(request)
		if err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusConflict { // After Kill, it exists.
			err = fmt.Errorf("making a bucket gave %s", response.Status)
		}
		return err
	}
	return s, s.Start()
}
