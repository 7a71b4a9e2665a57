package scriptkafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge/internal/scriptkafka"
)

func TestWhichSourcesFormAGroup(t *testing.T) {
	first := []byte(`{"brokers": "a:1,b:1", "topics": ["orders"], "group": "g"}`)
	for second, want := range map[string]bool{
		`{"brokers": "b:1", "topics": ["refunds"], "group": "g"}`:                                 true,
		`{"brokers": "c:1", "topics": ["refunds"], "group": "g"}`:                                 false,
		`{"brokers": "a:1", "topics": ["refunds"], "group": "h"}`:                                 false,
		`{"brokers": "a:1", "topics": ["orders"], "group": "g"}`:                                  false,
		`{"brokers": "a:1", "topics": ["refunds", "gifts"], "group": "g"}`:                        false,
		`{"brokers": "a:1", "topics": ["refunds"], "group": "g", "partitions": {"refunds": [0]}}`: false,
		`{"brokers": "a:1", "topics": ["refunds"], "group": "g", "stop": {"committed": true}}`:    false,
	} {
		require.Equal(t, want, scriptkafka.Group([][]byte{first, []byte(second)}), second)
	}
	require.False(t, scriptkafka.Group([][]byte{[]byte(`{"brokers": "a:1", "topics": ["orders"]}`)}))
	require.False(t, scriptkafka.Group(nil))
}
