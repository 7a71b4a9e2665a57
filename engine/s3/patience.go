package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/transom/transom/internal/checkpoint"
)

const (
	// An attempt has firstDeadline, and the time that its bytes take. Both double with each attempt that runs out of
	// time, up to mostStretch times, so that a link which is only slow gets through.
	firstDeadline = 4 * time.Second
	mostStretch   = 16
	// The pause before the next attempt is random, up to a bound that doubles from firstPause to longestPause.
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	// firstAnswer is how long an address is tried that has never answered, and so is probably wrong.
	firstAnswer = 10 * time.Second
	// warnEvery is the least time between two lines in the log.
	warnEvery = 10 * time.Second
)

var errStalled = errors.New("the request got no answer in time")

// A patience waits out the passing faults of one store.
type patience struct {
	store    string
	answered atomic.Bool
	warned   atomic.Pointer[time.Time]
}

// An attempt is one try of a request. It calls expect to start its deadline afresh, with time for so many bytes.
type attempt func(ctx context.Context, expect func(bytes int64)) error

// try repeats an attempt until it succeeds, a fault is lasting, or the context ends.
func (p *patience) try(ctx context.Context, request attempt) error {
	began := time.Now()
	stretch := time.Duration(1)
	var fault error
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := withDeadline(ctx, stretch, request)
		if err == nil || statusOf(err) != 0 {
			p.answered.Store(true)
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return interrupted(ctx, fault)
		case !p.passes(err):
			return err
		case !p.answered.Load() && time.Since(began) > firstAnswer:
			return fmt.Errorf("the store does not answer; check the address, its endpoint and its region: %w", err)
		case errors.Is(err, errStalled):
			stretch = min(2*stretch, mostStretch)
		}
		fault = err
		p.warn(ctx, fault)
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return interrupted(ctx, fault)
		}
	}
}

func withDeadline(ctx context.Context, stretch time.Duration, request attempt) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(stretch*firstDeadline, func() { cancel(errStalled) })
	defer deadline.Stop()
	err := request(ctx, func(bytes int64) {
		deadline.Reset(stretch * (firstDeadline + checkpoint.TransferTime(bytes)))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func interrupted(ctx context.Context, fault error) error {
	if fault == nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w; the last fault: %s", context.Cause(ctx), describe(fault))
}

func (p *patience) passes(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return p.answered.Load()
	}
	switch status := statusOf(err); {
	case status == http.StatusNotImplemented:
		return false
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return true
	case codeOf(err) == "ConditionalRequestConflict", codeOf(err) == "OperationAborted":
		return true
	case errors.Is(err, errStalled), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, context.DeadlineExceeded):
		return true
	}
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}

func (p *patience) warn(ctx context.Context, fault error) {
	last := p.warned.Load()
	isDue := last == nil || time.Since(*last) > warnEvery
	if isDue && p.warned.CompareAndSwap(last, new(time.Now())) {
		checkpoint.Logger(ctx).Warn(fmt.Sprintf("waiting for %s, and trying again: %s", p.store, describe(fault)))
	}
}

// describe leaves out the layers of the client that a fault has come through.
func describe(fault error) string {
	if status := statusOf(fault); status >= http.StatusBadRequest {
		return fmt.Sprintf("it answered %d %s", status, codeOf(fault))
	}
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](fault); ok {
		return unsent.Err.Error()
	}
	return fault.Error()
}

// statusOf returns 0 if there was no answer.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return answer.HTTPStatusCode()
	}
	return 0
}

func codeOf(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}
