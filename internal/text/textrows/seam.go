package textrows

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// titleLines is how far into a stream its header is looked for.
const titleLines = 10

// FindHeader tells a new stream of delimited text from the rest of the held one, by its first lines. It
// returns where the new header ends, or 0, and whether it has the held one's names in the same order.
func (h Held) FindHeader(head []byte) (end int, same bool) {
	header := bytes.TrimRight(h.Header, "\r\n")
	header = header[bytes.LastIndexAny(header, "\r\n")+1:]
	names := roughFields(header)
	seen := 0
	for line := range bytes.Lines(head) {
		end += len(line)
		fields := roughFields(line)
		shared := 0
		for _, field := range fields {
			if _, found := slices.BinarySearch(names, field); found {
				shared++
			}
		}
		if seen == 0 && len(fields) < len(names) && len(roughFields(slices.Concat(h.Partial, line))) == len(names) {
			return 0, false // It completes the row that was cut.
		}
		isMostlySame := 2*shared > min(len(names), len(fields)) && 2*shared >= len(names)
		isOtherNames := len(h.Partial) == 0 && shared > 0 && !slices.ContainsFunc(fields, isNumber)
		if isMostlySame || isOtherNames {
			return end, bytes.EqualFold(bytes.TrimSpace(line), bytes.TrimSpace(header))
		}
		seen++
		if len(fields) >= len(names) || seen == titleLines { // It is no title.
			break
		}
	}
	return 0, false
}

// roughFields splits a line at every usual delimiter, and sorts the fields.
func roughFields(line []byte) []string {
	var fields []string
	for field := range strings.FieldsFuncSeq(strings.ToLower(string(line)), func(r rune) bool { return strings.ContainsRune(",;\t|", r) }) {
		field = strings.Trim(field, " \"\r\n")
		if field != "" {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

func isNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

// IsJSONRow reports whether a line is one whole object.
func IsJSONRow(line []byte) bool {
	var scanner jsonScanner
	return scanner.scan(bytes.TrimSpace(line), false) == nil
}
