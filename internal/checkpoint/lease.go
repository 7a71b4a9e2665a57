package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	leasePrefix = "lease-"
	// A lease is renewed every renewEvery, and has lapsed once it has been watched for leaseTerm with no renewal.
	renewEvery = 2 * time.Second
	leaseTerm  = 10 * time.Second
	watchEvery = 250 * time.Millisecond
	// releaseTime is the most that the end of a run waits to give its lease back.
	releaseTime = 2 * time.Second
	mostClaims  = 5
)

var (
	errTaken = errors.New("another process is using it; stop that one, or choose another place")
	// errChanged asks for another look, since the process that changed the lease may be gone by now.
	errChanged  = fmt.Errorf("%w", errTaken)
	errLapsed   = errors.New("another process has taken it over, because this one could not renew its lease")
	errUnwaited = errors.New("the run was stopped while it waited for the lease of another process to lapse")
)

// A holder is the content of a lease's objects.
type holder struct {
	// ID makes the content differ from that of any other run.
	ID string `json:"id"`
	// Witness is the path of the run's witness, if it has one.
	Witness string `json:"witness,omitempty"`
}

// A lease keeps other processes away from a bucket. It belongs to whoever made the object lease-N with the greatest
// number, who renews it by making the next. No clocks are compared.
type lease struct {
	ctx     context.Context
	cancel  context.CancelFunc
	detach  func() bool
	bucket  Bucket
	content []byte
	witness *witness
	// Closing ending asks the renewals to end, and ended follows when they have.
	ending, ended chan struct{}

	mutex   sync.Mutex
	number  int64
	renewed time.Time
	lost    bool
	// made has the names of this run's objects that may be in the bucket.
	made map[string]bool
	// inherited has the objects of runs that never gave their lease back. They stay until the first commit, so that
	// a run which is refused changes nothing.
	inherited []string
}

// takeLease refuses a bucket whose holder is alive.
func takeLease(ctx context.Context, bucket Bucket) (*lease, error) {
	l := &lease{bucket: bucket, witness: newWitness(), made: map[string]bool{}, ending: make(chan struct{}), ended: make(chan struct{})}
	l.content, _ = json.Marshal(holder{rand.Text(), l.witness.path()}) // It has nothing that can fail.
	err := l.claim(ctx)
	for claims := 1; errors.Is(err, errChanged) && claims < mostClaims; claims++ {
		err = l.claim(ctx)
	}
	if err != nil {
		l.dismissWitness()
		return nil, err
	}
	// A run that fails or is cancelled still has a moment to give its lease back.
	l.ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.detach = context.AfterFunc(ctx, func() { time.AfterFunc(releaseTime, l.cancel) })
	go l.keepRenewing()
	return l, nil
}

func (l *lease) claim(ctx context.Context) (err error) {
	l.inherited, err = listNumbered(ctx, l.bucket, leasePrefix)
	if err != nil {
		return err
	}
	var last int64
	if len(l.inherited) > 0 {
		name := newest(l.inherited)
		if err := l.outlive(ctx, name); err != nil {
			return err
		}
		last = numberOf(name, leasePrefix)
	}
	l.number = last + 1
	l.renewed = time.Now()
	_, err = l.create(ctx, l.number)
	return err
}

// create makes an object that must be the newest of the lease, and returns the names of them all.
func (l *lease) create(ctx context.Context, number int64) ([]string, error) {
	name := numbered(leasePrefix, number)
	err := l.bucket.Create(ctx, name, l.content)
	if errors.Is(err, fs.ErrExist) {
		return nil, errChanged
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, errStopped) {
		l.made[name] = true
	}
	if err != nil {
		return nil, err
	}
	// The name is also free if another process has used it and deleted it.
	names, err := listNumbered(ctx, l.bucket, leasePrefix)
	if newest(names) > name {
		return nil, cmp.Or(l.delete(ctx, name), errChanged)
	}
	return names, err
}

func (l *lease) delete(ctx context.Context, name string) error {
	err := unlessAbsent(l.bucket.Delete(ctx, name))
	if err == nil {
		delete(l.made, name)
	}
	return err
}

// outlive returns nil once the run that made an object of the lease is gone.
func (l *lease) outlive(ctx context.Context, name string) error {
	other, err := l.holderOf(ctx, name)
	if err != nil {
		return err
	}
	switch askWitness(other.Witness) {
	case alive:
		return errTaken
	case dead:
		return nil
	}
	// Looks are counted, and not seconds, since an outage keeps the holder from renewing too.
	for look := range leaseTerm / watchEvery {
		names, err := listNumbered(ctx, l.bucket, leasePrefix)
		switch {
		case err != nil:
			return err
		case newest(names) > name:
			return errTaken
		case newest(names) < name:
			return errChanged
		case look == 0:
			Logger(ctx).Info(fmt.Sprintf("waiting up to %s to see whether the process that last took checkpoints here is alive", leaseTerm))
		}
		select {
		case <-time.After(watchEvery):
		case <-runOf(ctx).stop:
			return errUnwaited
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// holderOf returns the zero value for an object that has just been deleted.
func (l *lease) holderOf(ctx context.Context, name string) (found holder, _ error) {
	data, err := l.bucket.Read(ctx, name)
	if err != nil {
		return found, unlessAbsent(err)
	}
	if json.Unmarshal(data, &found) != nil || found.ID == "" {
		return found, fmt.Errorf("%s is not a lease that Transom wrote; move it away, or choose another place", name)
	}
	return found, nil
}

func (l *lease) keepRenewing() {
	defer close(l.ended)
	failing := false
	for {
		select {
		case <-l.ending:
			return
		case <-time.After(renewEvery):
		}
		err := l.confirm(0)
		if err != nil && !failing && l.ctx.Err() == nil {
			Logger(l.ctx).Warn("cannot renew the lease on the checkpoints: " + err.Error())
		}
		failing = err != nil
	}
}

// confirm renews the lease, unless that was done within a given time.
func (l *lease) confirm(within time.Duration) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.lost {
		return errLapsed
	}
	if time.Since(l.renewed) < within {
		return nil
	}
	err := l.renew()
	l.lost = errors.Is(err, errLapsed)
	return err
}

func (l *lease) renew() error {
	began := time.Now()
	current := numbered(leasePrefix, l.number)
	next := numbered(leasePrefix, l.number+1)
	names, err := l.create(l.ctx, l.number+1)
	if errors.Is(err, errChanged) {
		return errLapsed
	}
	if err != nil {
		return err
	}
	if !slices.Contains(names, current) { // A successor has come and gone.
		return errors.Join(errLapsed, l.delete(l.ctx, next))
	}
	l.number++
	l.renewed = began
	for _, name := range names {
		if name != next && !slices.Contains(l.inherited, name) {
			_ = l.delete(l.ctx, name) // The next renewal tries again.
		}
	}
	return nil
}

// dropInherited deletes what earlier runs have left of their leases.
func (l *lease) dropInherited(ctx context.Context) error {
	if l.inherited == nil { // Only this method changes it.
		return nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var witnesses []string
	for _, name := range l.inherited {
		other, err := l.holderOf(ctx, name)
		if err != nil {
			return err
		}
		if err := l.delete(ctx, name); err != nil {
			return err
		}
		witnesses = append(witnesses, other.Witness)
	}
	for _, path := range witnesses {
		if askWitness(path) == dead {
			_ = os.Remove(path) // It is empty.
		}
	}
	l.inherited = nil
	return nil
}

// end stops the renewals. A lease that is not given back, or cannot be, is inherited by the next run.
func (l *lease) end(giveBack bool) {
	defer l.cancel()
	defer l.detach()
	timer := time.AfterFunc(releaseTime, l.cancel)
	defer timer.Stop()
	close(l.ending)
	<-l.ended
	if l.lost {
		l.witness.remove()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(l.made)) {
		if !giveBack || l.delete(l.ctx, name) != nil {
			break
		}
	}
	l.dismissWitness()
}

// dismissWitness leaves it in place for as long as an object may name it.
func (l *lease) dismissWitness() {
	if len(l.made) > 0 {
		l.witness.unlock()
	} else {
		l.witness.remove()
	}
}
