package kafka_test

import (
	"encoding/pem"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/transom/transom/tests/internal/harness"
)

// A function holds the connectors, so that its pickle could have the password.
const loginScript = `
module = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security.scram.ScramLoginModule"
password = "open barley" if names == ["wrong"] else "open sesame"
properties = {
    "security.protocol": "SASL_SSL",
    "sasl.mechanism": "SCRAM-SHA-512",
    "sasl.jaas.config": f'{module} required username="ann" password="{password}";',
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": "ca.pem",
    "ssl.key.password": "unused sesame",
}
out = sink("in")
for name, value in properties.items():
    out.set_property(name, value)
incoming = source("in").set_group_id("readers").set_properties(properties)

if names == ["write"]:
    env.from_collection(["hello"], Types.STRING()).sink_to(out.build())
else:
    read(incoming).map(lambda text: (text, incoming, out)[0]).key_by(len).reduce(max).print()`

func TestAScriptLogsInAndKeepsItsPasswordToItself(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // It is here for its certificate.
	web.Close()
	secured := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in"), kfake.TLS(web.TLS), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ann", "open sesame"))
	defer secured.Close()
	f := scriptFolder(t, loginScript)
	f.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	address := secured.ListenAddrs()[0]
	try := func(args ...string) harness.Outcome {
		outcome := f.Transom(append([]string{"job"}, args...)...)
		require.NotRegexp(t, "sesame|barley", outcome.Stdout+outcome.Stderr)
		return outcome
	}
	try("job.py", address, "write").OK()
	require.Equal(t, "hello\n", try("--checkpoint=state", "job.py", address).OK().Stdout)
	f.Shell("test -s state/job.json; ! grep -r sesame state").OK()
	require.Contains(t, try("--explain", "job.py", address).OK().Stdout, "topic in")
	try("job.py", address, "wrong").Fails(1, "login")
}
