package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, checkpoints string) (url string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stopping := make(chan struct{})
	ended := make(chan error)
	go func() { ended <- serve(listener, checkpoints, stopping) }()
	return "http://" + listener.Addr().String(), func() {
		http.DefaultClient.CloseIdleConnections()
		close(stopping)
		require.NoError(t, <-ended)
	}
}

func post(t *testing.T, url, sensor string, temp int, at string) int {
	response, err := http.Post(url+"/readings", "application/json", strings.NewReader(fmt.Sprintf(`{"sensor":%q,"temp":%d,"time":%q}`, sensor, temp, at)))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func get(t *testing.T, url string) string {
	response, err := http.Get(url)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return string(body)
}

func TestAnOpenWindowOutlivesARestart(t *testing.T) {
	checkpoints := t.TempDir()
	url, stop := start(t, checkpoints)
	var clients sync.WaitGroup
	for temp := range 21 {
		clients.Go(func() { assert.Equal(t, http.StatusAccepted, post(t, url, "attic", temp, "2024-03-01T09:00:10Z")) })
	}
	clients.Wait()
	require.Equal(t, http.StatusBadRequest, post(t, url, "attic", 0, "soon"))
	require.Equal(t, http.StatusAccepted, post(t, url, "attic", 99, "2200-01-01T00:00:00Z"))
	stop()

	url, stop = start(t, checkpoints)
	defer stop()
	const attic = `{"sensor":"attic","window_end":"2024-03-01T09:01:00Z","median":10}`
	assert.JSONEq(t, "["+attic+"]", get(t, url+"/medians/attic"))
	// Its answer follows a checkpoint, and so the results that it has closed.
	require.Equal(t, http.StatusAccepted, post(t, url, "cellar", 11, "2024-03-01T09:01:30Z"))
	assert.JSONEq(t, `{"attic":`+attic+"}", get(t, url+"/medians"))
	assert.Contains(t, get(t, url+"/medians/attic"), "no open minute")
}
