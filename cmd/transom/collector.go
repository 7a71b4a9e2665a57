package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// assumedHeap is what a smaller heap is taken for, where its room to grow is worked out.
	assumedHeap = 480 << 20
	// cheapHeap is little enough to spend on speed.
	cheapHeap = 208 << 20
	// leastHeap is what Go's collector takes any smaller heap for.
	leastHeap = 4 << 20
)

// paceCollector suits the garbage collector to a heap of few pointers, which is cheap to scan: it
// runs less often than by default while the heap is small, and lets a large one grow less. Kafka's
// records are full of pointers, so a job that reads them gives it more room.
func paceCollector(readsKafka bool) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if readsKafka {
		pace(12)
	} else {
		pace(4)
	}
}

// pace lets the heap grow by a percentage of itself or of assumedHeap, and does so anew after each collection.
// The room is never less than the part with pointers, or scanning it would take time out of proportion.
// While the heap is small it is thrice that, since compiled code runs slowly during a scan.
func pace(percent uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), leastHeap)
	scanned := min(sample[1].Value.Uint64(), live)
	room := max(percent*max(assumedHeap, live)/100, scanned, min(3*scanned, max(cheapHeap, live)-live))
	debug.SetGCPercent(int(100 * room / live))
	runtime.AddCleanup(new(*byte), pace, percent)
}
