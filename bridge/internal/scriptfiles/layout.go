package scriptfiles

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding"
)

// A layout says where a sink's part files go, and how they are written.
type layout struct {
	Base string `json:"base"`
	// Bucket spells the folder under Base from the time of day. It is empty for Base itself.
	Bucket []bucketPiece `json:"bucket"`
	// Zone is a name, or empty for the machine's own. ZoneSeconds, unless it is nil, is a fixed offset in its place.
	Zone        string `json:"zone"`
	ZoneSeconds *int   `json:"zone_seconds"`
	Prefix      string `json:"prefix"`
	Suffix      string `json:"suffix"`
	// PartBytes is the size past which a part takes no more lines, or 0 for no limit.
	PartBytes int64  `json:"part_bytes"`
	Charset   string `json:"charset"`
	// Header starts each part, and Ending follows each line.
	Header string `json:"header"`
	Ending string `json:"ending"`

	zone     *time.Location
	encoding encoding.Encoding
}

// A bucketPiece has either plain text or a layout of package time.
type bucketPiece struct {
	Text   string `json:"text"`
	Layout string `json:"layout"`
}

// resolve looks up the zone and the charset.
func (l *layout) resolve() (err error) {
	switch {
	case l.ZoneSeconds != nil:
		l.zone = time.FixedZone("", *l.ZoneSeconds)
	case l.Zone == "":
		l.zone = time.Local
	default:
		l.zone, err = time.LoadLocation(l.Zone)
	}
	if err != nil {
		return fmt.Errorf("the buckets of %s: %w; use a name such as Europe/Oslo, or an offset such as +01:00", l.Base, err)
	}
	l.encoding, err = charsetNamed(l.Charset)
	return err
}

func (l *layout) folderAt(now time.Time) string {
	var bucket strings.Builder
	for _, piece := range l.Bucket {
		bucket.WriteString(piece.Text)
		bucket.WriteString(now.In(l.zone).Format(piece.Layout))
	}
	return filepath.Join(l.Base, bucket.String())
}
