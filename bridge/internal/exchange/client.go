// Package exchange is the host's side of the gRPC connection to a worker.
package exchange

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

const (
	// exitPatience is how long an idle worker gets to run its exit handlers.
	exitPatience = 2 * time.Second
	// deathPatience is how long a broken stream waits to learn that the worker died.
	deathPatience = 2 * time.Second
)

var exit, _ = Marshal(&workerpb.Request{Kind: &workerpb.Request_Exit{Exit: &workerpb.Exit{}}})

type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

// IsLost reports whether a request failed because its worker died or cannot be reached.
func IsLost(err error) bool { return errors.As(err, &lostError{}) }

// A Client is the connection to one worker.
type Client struct {
	worker process.Server
	host   *aggregate.Host
	conn   *grpc.ClientConn

	// ctx ends when the client closes or the worker exits.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	// unanswered counts the requests that the worker may still be working on.
	unanswered atomic.Int64
}

// Dial connects to a worker that is ready.
func Dial(worker process.Server, host *aggregate.Host) (*Client, error) {
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", worker.Socket())
		}),
		// Fixed windows turn off gRPC's bandwidth probes, and streams have budgets of their own.
		grpc.WithStaticStreamWindowSize(budgetBytes),
		grpc.WithStaticConnWindowSize(4*budgetBytes),
		grpc.WithWriteBufferSize(256<<10),
		grpc.WithIdleTimeout(0),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the Python worker: %w", err)
	}
	c := &Client{worker: worker, host: host, conn: conn}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if c.isShared() {
		c.ctx = metadata.AppendToOutgoingContext(c.ctx, "tenant-bin", worker.Credential())
	}
	c.goroutines.Go(func() {
		select {
		case <-worker.Exited():
			c.cancel()
		case <-c.ctx.Done():
		}
	})
	return c, nil
}

func (c *Client) isShared() bool { return c.worker.Credential() != "" }

// Open starts a stream with its first request, and returns the reply.
func (c *Client) Open(ctx context.Context, request []byte) (*Stream, *workerpb.Reply, error) {
	stream, err := c.newStream(ctx)
	if err != nil {
		return nil, nil, err
	}
	reply, err := stream.Send(ctx, request)(ctx)
	if err != nil {
		stream.Abandon()
		return nil, nil, err
	}
	return stream, reply, nil
}

// Close ends every stream. It first lets the worker exit by itself, unless it may be busy or is shared.
func (c *Client) Close() error {
	if c.unanswered.Load() == 0 && !c.isShared() {
		ctx, cancel := context.WithTimeout(c.ctx, exitPatience)
		defer cancel()
		if stream, err := c.newStream(ctx); err == nil {
			stream.Send(ctx, exit)
			<-ctx.Done()
		}
	}
	c.cancel()
	err := c.conn.Close()
	c.goroutines.Wait()
	return err
}

// explain returns the reason for a stream's failure: the worker's death, if it died.
func (c *Client) explain(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
	case <-time.After(deathPatience):
	}
	select {
	case <-c.worker.Exited():
		return lostError{c.worker.Death()}
	default:
		return lostError{fmt.Errorf("lost the connection to the Python worker: %w", err)}
	}
}
