package seeded_test

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"time"

	"github.com/transom/transom/tests/internal/s3mock"
)

// stateFolder holds the checkpoints, on disk or in the bucket.
const stateFolder = "state"

var (
	passingFaults = []s3mock.Fault{
		{Status: http.StatusServiceUnavailable, Code: "SlowDown"},
		{Status: http.StatusTooManyRequests},
		{Status: http.StatusInternalServerError, Code: "InternalError", Applied: true},
		{Status: http.StatusConflict, Code: "ConditionalRequestConflict"},
		{Reset: true},
		{Reset: true, Applied: true},
		{Reset: true, Midway: true},
		{Delay: 80 * time.Millisecond},
	}
	stalls = []s3mock.Fault{{Stall: true}, {Stall: true, Applied: true}, {Stall: true, Midway: true}}
	denial = s3mock.Fault{Status: http.StatusForbidden, Code: "AccessDenied"}

	checkpointName = regexp.MustCompile(`^(checkpoint|snapshot)-\d{12}$`)
)

func (d *draw) place() string {
	if d.bucket == nil {
		return stateFolder
	}
	return d.bucket.Address(stateFolder)
}

// newestCheckpoint returns "" if there is none.
func (d *draw) newestCheckpoint() (newest string) {
	var names []string
	if d.bucket == nil {
		names = matches(d.shaken, stateFolder+"/*")
	} else {
		for name := range d.bucket.Objects() {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if checkpointName.MatchString(path.Base(name)) {
			newest = max(newest, name)
		}
	}
	return newest
}

// troubleStore may have a few of the next run's requests fail. It reports whether that can end the run.
func (d *draw) troubleStore() (isLasting bool) {
	if d.bucket == nil {
		return false
	}
	spared := d.random.IntN(14)
	times := 1 + d.random.IntN(4)
	fault := pick(d, passingFaults...)
	switch {
	case d.oneIn(60):
		fault = pick(d, stalls...)
		times = 1
	case d.oneIn(20) && d.source.pipe == nil:
		fault = denial
	case d.oneIn(2):
		return false
	}
	d.note(fmt.Sprintf("after %d requests, %d get %+v", spared, times, fault))
	d.bucket.Fail(func(request s3mock.Request) s3mock.Fault {
		spared--
		if spared >= 0 || times == 0 || fault.Status == http.StatusConflict && request.Method != http.MethodPut {
			return s3mock.Fault{}
		}
		times--
		d.tally.storeFaults.Add(1)
		return fault
	})
	return fault == denial
}
