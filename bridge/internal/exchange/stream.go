package exchange

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

const (
	// frameBytes keeps a frame well under the 4 MiB that gRPC receives by default.
	frameBytes = 1 << 20
	// A stream has at most budgetBytes and budgetRequests in flight. A larger request travels alone.
	budgetBytes    = 4 << 20
	budgetRequests = 64
	// maxMessageBytes is the size of the largest protocol buffer.
	maxMessageBytes = 1<<31 - 1
)

// ErrClosed is the error of a stream that was abandoned.
var ErrClosed = errors.New("the Python function is closed")

// Marshal serialises a request.
func Marshal(request *workerpb.Request) ([]byte, error) {
	data, err := proto.Marshal(request)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the Python worker: %w", err)
	}
	if len(data) > maxMessageBytes {
		return nil, fmt.Errorf("cannot send %d bytes to Python at once, the limit is 2 GiB; use a smaller batch size", len(data))
	}
	return data, nil
}

// A Stream carries the requests of one instance. One goroutine sends, and another may wait.
//
// Its reader takes every reply as it comes, and frees the request's share of the budget whether or
// not anyone is waiting. So a stream never holds up the worker, and with it the other streams.
type Stream struct {
	client *Client
	frames workerpb.Worker_ExchangeClient
	// ctx ends, with the reason as its cause, when the stream does.
	ctx    context.Context
	cancel context.CancelCauseFunc
	budget *semaphore.Weighted
	// outbox holds the requests that are not yet written, and inFlight those not yet answered.
	// The budget leaves room in both.
	outbox   chan []byte
	inFlight chan *call
}

type call struct {
	cost  int64
	reply chan *workerpb.Reply
}

// A Wait returns the reply to a request. A failure that the worker reports is its error.
type Wait func(ctx context.Context) (*workerpb.Reply, error)

func (c *Client) newStream(ctx context.Context) (*Stream, error) {
	s := &Stream{
		client:   c,
		budget:   semaphore.NewWeighted(budgetBytes),
		outbox:   make(chan []byte, budgetRequests),
		inFlight: make(chan *call, budgetRequests),
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	call, hangUp := context.WithCancel(c.ctx)
	context.AfterFunc(s.ctx, hangUp)
	defer context.AfterFunc(ctx, hangUp)()
	var err error
	if s.frames, err = workerpb.NewWorkerClient(c.conn).Exchange(call); err != nil {
		defer s.Abandon()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, c.explain(call, err)
	}
	c.goroutines.Go(s.write)
	c.goroutines.Go(func() { s.cancel(c.explain(call, s.read())) })
	return s, nil
}

// Send queues a marshalled request. It blocks while the budget is spent.
func (s *Stream) Send(ctx context.Context, request []byte) Wait {
	sent, err := s.send(ctx, request)
	return func(ctx context.Context) (*workerpb.Reply, error) {
		if err != nil {
			return nil, err
		}
		select {
		case reply := <-sent.reply:
			return reply, failure(reply.Failure)
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.ctx.Done():
		}
		select {
		case reply := <-sent.reply:
			return reply, failure(reply.Failure)
		default:
			return nil, context.Cause(s.ctx)
		}
	}
}

func (s *Stream) send(ctx context.Context, data []byte) (*call, error) {
	sent := &call{
		cost:  int64(min(max(len(data), budgetBytes/budgetRequests), budgetBytes)),
		reply: make(chan *workerpb.Reply, 1),
	}
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	if s.ctx.Err() != nil || s.budget.Acquire(either, sent.cost) != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, context.Cause(s.ctx)
	}
	s.client.unanswered.Add(1)
	s.inFlight <- sent
	s.outbox <- data
	return sent, nil
}

// write sends requests until the stream ends. The reader reports why it did.
func (s *Stream) write() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case data := <-s.outbox:
			left := len(data)
			for piece := range slices.Chunk(data, frameBytes) {
				left -= len(piece)
				if s.frames.Send(&workerpb.Frame{Data: piece, More: left > 0}) != nil {
					return
				}
			}
		}
	}
}

// read hands out replies until the stream breaks.
func (s *Stream) read() error {
	for {
		reply, err := s.receive()
		if err != nil {
			return err
		}
		for _, notice := range reply.Notices {
			tell(s.client.host, notice)
		}
		for task, spent := range reply.Spent {
			s.client.host.Spend(task, time.Duration(spent))
		}
		answered := <-s.inFlight
		s.client.unanswered.Add(-1)
		s.budget.Release(answered.cost)
		answered.reply <- reply
	}
}

func (s *Stream) receive() (*workerpb.Reply, error) {
	var pieces [][]byte
	for more := true; more; {
		frame, err := s.frames.Recv()
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, frame.Data)
		more = frame.More
	}
	reply := &workerpb.Reply{}
	return reply, proto.Unmarshal(slices.Concat(pieces...), reply)
}

// Abandon ends the stream.
func (s *Stream) Abandon() { s.cancel(ErrClosed) }

// level converts a level of Python's logging module, where INFO is 20 and WARNING is 30.
func level(python int32) slog.Level {
	return slog.LevelInfo + slog.Level(python-20)*(slog.LevelWarn-slog.LevelInfo)/10
}

// tell logs a notice. Several workers may give the same warning, which is logged once.
func tell(host *aggregate.Host, notice *workerpb.Notice) {
	log := func() (io.Closer, error) {
		host.Logger.Log(context.Background(), level(notice.Level), notice.Text)
		return io.NopCloser(nil), nil
	}
	type warning string
	if level(notice.Level) == slog.LevelWarn {
		_, _ = host.Share(warning(notice.Text), log) // It cannot fail.
	} else {
		_, _ = log()
	}
}

func failure(f *workerpb.Failure) error {
	switch {
	case f == nil:
		return nil
	case f.Kind == workerpb.Failure_RAISED:
		return Raised(f)
	case f.Kind == workerpb.Failure_NO_RETRACT:
		return fmt.Errorf("%s: %w: %s", f.Function, aggregate.ErrNoRetract, f.Message)
	case f.Function == "":
		return errors.New(f.Message)
	default:
		return fmt.Errorf("%s: %s", f.Function, f.Message)
	}
}

// Raised converts the failure of a user's function.
func Raised(f *workerpb.Failure) *aggregate.Error {
	return &aggregate.Error{
		Function: f.Function, Method: f.Method, Position: int(f.Position), Err: errors.New(f.Message), Traceback: f.Traceback,
	}
}
