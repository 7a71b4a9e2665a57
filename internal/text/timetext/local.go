package timetext

import "time"

// longestJump is more than any zone is from UTC, and than any has moved its clocks.
const longestJump = 36 * 60 * 60

// Local returns the instant at which a zone's clocks show what wall shows in UTC, and how often they do.
// As in Flink, a time that they show twice or never has the offset from before they were changed.
func Local(wall time.Time, zone *time.Location) (t time.Time, shown int) {
	seconds := wall.Unix()
	before := offsetAt(seconds-longestJump, zone)
	after := offsetAt(seconds+longestJump, zone)
	offset := before
	shown = 1
	if before != after {
		fitsBefore := offsetAt(seconds-before, zone) == before
		fitsAfter := offsetAt(seconds-after, zone) == after
		switch {
		case fitsBefore && fitsAfter:
			shown = 2
		case fitsAfter:
			offset = after
		case !fitsBefore:
			shown = 0
		}
	}
	return time.Unix(seconds-offset, int64(wall.Nanosecond())).In(zone), shown
}

func offsetAt(seconds int64, zone *time.Location) int64 {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}
