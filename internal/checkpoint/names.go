package checkpoint

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// numberOn matches the end of an object's name: its number and, with Kafka, a random suffix.
var numberOn = regexp.MustCompile(`(\d{12})(-[A-Z2-7]{8})?$`)

func numbered(prefix string, number int64) string { return fmt.Sprintf("%s%012d", prefix, number) }

// numberOf returns 0 for a name that Transom would not give to an object with that prefix.
func numberOf(name, prefix string) int64 {
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	match := numberOn.FindStringSubmatch(rest)
	if !hasPrefix || match == nil || match[0] != rest {
		return 0
	}
	number, _ := strconv.ParseInt(match[1], 10, 64) // Twelve digits always fit.
	return number
}

// listNumbered leaves out the objects of others, whose names only start alike.
func listNumbered(ctx context.Context, bucket Bucket, prefix string) (ours []string, _ error) {
	names, err := bucket.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if numberOf(name, prefix) > 0 {
			ours = append(ours, name)
		}
	}
	return ours, nil
}

// newest returns the name with the greatest number, or "" if there is none.
func newest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return slices.Max(names)
}
