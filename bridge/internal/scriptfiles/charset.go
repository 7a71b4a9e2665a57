package scriptfiles

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// charsetNamed returns nil for UTF-8, which is the default.
func charsetNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	// Java's names are IANA's. Those of browsers come second, since they take Latin-1 for windows-1252.
	found, _ := ianaindex.IANA.Encoding(name)
	if found == nil {
		found, _ = htmlindex.Get(name)
	}
	switch found {
	case nil:
		return nil, fmt.Errorf("unknown charset %q; use a name such as UTF-8, UTF-16LE, ISO-8859-1, windows-1252 or GBK", name)
	case unicode.UTF8:
		return nil, nil
	}
	return found, nil
}

// encodeText puts "?" for a character that the charset lacks, as Java does.
func encodeText(encoder *encoding.Encoder, text string) string {
	encoded, err := encoder.String(text)
	if err == nil {
		return encoded
	}
	characters := []rune(text)
	for i, character := range characters {
		if _, err := encoder.String(string(character)); err != nil {
			characters[i] = '?'
		}
	}
	encoded, _ = encoder.String(string(characters))
	return encoded
}
