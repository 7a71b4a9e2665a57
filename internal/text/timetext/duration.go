package timetext

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

var dayCount = regexp.MustCompile(`[0-9.]+d`)

// ParseDuration is time.ParseDuration with one more unit: d, for 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(dayCount.ReplaceAllStringFunc(text, inHours))
	if err != nil {
		return 0, fmt.Errorf("cannot read %q as a duration; write one such as 500ms, 30s, 5m, 2h or 1d12h", text)
	}
	return duration, nil
}

func inHours(days string) string {
	count, ok := new(big.Rat).SetString(strings.TrimSuffix(days, "d"))
	if !ok {
		return days
	}
	return count.Mul(count, big.NewRat(24, 1)).FloatString(len(days)) + "h"
}
