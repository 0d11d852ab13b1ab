package fact

import (
	"fmt"
	"strconv"
	"strings"
)

// A Location is a line of a file. As text and in JSON it is "path:line".
type Location struct {
	Path string
	Line int
}

func (l Location) String() string { return l.Path + ":" + strconv.Itoa(l.Line) }

// MarshalText returns "path:line".
func (l Location) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads "path:line".
func (l *Location) UnmarshalText(text []byte) error {
	colon := strings.LastIndexByte(string(text), ':')
	line, err := strconv.Atoi(string(text[colon+1:]))
	if colon < 0 || err != nil {
		return fmt.Errorf("%q is not like PATH:LINE", text)
	}
	*l = Location{string(text[:colon]), line}
	return nil
}
