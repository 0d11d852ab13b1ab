package attest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

const (
	magic = "doorseal-lock"
	// Only a lock with pins has the second version.
	plainVersion, pinsVersion = 1, 2
	header                    = "# What agents and editors may run here. \"doorseal seal\" writes and signs this file: an edit breaks the seal.\n"
)

// Format returns the lock's text. The same content always gives the same bytes.
func (l *Lock) Format() []byte {
	var b bytes.Buffer
	version := plainVersion
	if len(l.Pins) > 0 {
		version = pinsVersion
	}
	fmt.Fprintf(&b, "%s%s %d", header, magic, version)
	if l.Coverage > 0 {
		fmt.Fprintf(&b, " coverage=%d", l.Coverage)
	}
	fmt.Fprintf(&b, "\nproject %s\n", l.Project)
	byPath := map[string][]Entry{}
	for path := range l.Files {
		byPath[path] = nil
	}
	for path := range l.Submodules {
		byPath[path] = nil
	}
	for _, e := range slices.SortedFunc(slices.Values(l.Entries), compareEntries) {
		byPath[e.Path] = append(byPath[e.Path], e)
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		fmt.Fprintf(&b, "\nfile %q%s%s\n", path, option("sha256", l.Files[path]), option("commit", l.Submodules[path]))
		for _, e := range byPath[path] {
			fmt.Fprintf(&b, "  %s %q %q%s%s\n", e.Kind, e.Name, e.Value, option("start", string(e.Start)), option("traits", text.Join(e.Traits, ",")))
			fmt.Fprintf(&b, "    =%s%s%s%s\n", option("digest", e.Digest), option("marks", e.Marks...), option("frame", e.Frame), option("gist", e.Gist))
		}
	}
	formatPins(&b, l.Pins)
	byPlace := func(a, b Accepted) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Fingerprint, b.Fingerprint))
	}
	for _, a := range slices.SortedFunc(slices.Values(l.Accepted), byPlace) {
		expires := ""
		if !a.Expires.IsZero() {
			expires = a.Expires.UTC().Format(time.RFC3339)
		}
		fmt.Fprintf(&b, "\naccept %q %q %q%s%s\n", a.Rule, a.Path, a.Reason, option("fingerprint", a.Fingerprint), option("expires", expires))
	}
	return b.Bytes()
}

func option(key string, values ...string) string {
	value := strings.Join(values, ",")
	if value == "" {
		return ""
	}
	if quoted := strconv.Quote(value); strings.Contains(value, " ") || len(quoted) != len(value)+2 {
		value = quoted
	}
	return " " + key + "=" + value
}

// A line is a keyword, quoted words, and options of the form key=value.
type line struct {
	keyword string
	words   []string
	options map[string]string
}

func parseLine(text string) (line, error) {
	l := line{options: map[string]string{}}
	l.keyword, text, _ = strings.Cut(text, " ")
	for text != "" {
		key, value := "", ""
		if i := strings.IndexAny(text, `=" `); i > 0 && text[i] == '=' {
			key, text = text[:i], text[i+1:]
		}
		if strings.HasPrefix(text, `"`) {
			quoted, err := strconv.QuotedPrefix(text)
			if err != nil {
				return l, errors.New("a quotation does not end")
			}
			value, _ = strconv.Unquote(quoted) // it was just checked
			text = strings.TrimPrefix(text[len(quoted):], " ")
		} else {
			value, text, _ = strings.Cut(text, " ")
		}
		if key == "" {
			l.words = append(l.words, value)
		} else {
			l.options[key] = value
		}
	}
	return l, nil
}

func list[S ~string](l line, key string) (words []S) {
	if l.options[key] == "" {
		return nil
	}
	for word := range strings.SplitSeq(l.options[key], ",") {
		words = append(words, S(word))
	}
	return words
}

// ParseLock reads a lock's text. It skips options that it does not know, so that
// later releases can add some.
func ParseLock(data []byte) (*Lock, error) {
	p := parser{Lock: &Lock{Files: map[string]string{}, Submodules: map[string]string{}}}
	number := 0
	for text := range strings.Lines(string(data)) {
		number++
		if text = strings.TrimSpace(text); text == "" || text[0] == '#' {
			continue
		}
		l, err := parseLine(text)
		if err == nil {
			err = p.add(l)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if p.Project == "" {
		return nil, errors.New("it names no project")
	}
	return p.Lock, nil
}

type parser struct {
	*Lock
	started bool
	path    string
}

func (p *parser) add(l line) (err error) {
	switch words := l.words; {
	case !p.started:
		p.started = true
		if err = checkVersion(l); err == nil {
			p.Coverage, err = strconv.Atoi(cmp.Or(l.options["coverage"], "0"))
		}
	case l.keyword == "project" && len(words) == 1:
		p.Project = words[0]
	case l.keyword == "file" && len(words) == 1:
		if p.path = words[0]; l.options["sha256"] != "" {
			p.Files[p.path] = l.options["sha256"]
		}
		if commit := l.options["commit"]; commit != "" {
			p.Submodules[p.path] = commit
		}
	case l.keyword == "pin" && len(words) == 2:
		p.Pins = append(p.Pins, parsePin(l))
	case len(p.Pins) > 0 && l.keyword != "accept":
		return addToPin(&p.Pins[len(p.Pins)-1], l)
	case l.keyword == "accept" && len(words) == 3:
		a := Accepted{Rule: words[0], Path: words[1], Reason: words[2], Fingerprint: l.options["fingerprint"]}
		if expires := l.options["expires"]; expires != "" {
			a.Expires, err = time.Parse(time.RFC3339, expires)
		}
		p.Accepted = append(p.Accepted, a)
	case l.keyword == "=" && len(p.Entries) > 0:
		last := &p.Entries[len(p.Entries)-1]
		last.Digest, last.Marks, last.Frame, last.Gist = l.options["digest"], list[string](l, "marks"), l.options["frame"], l.options["gist"]
	case p.path != "" && len(words) == 2:
		p.Entries = append(p.Entries, Entry{
			Path: p.path, Kind: fact.Kind(l.keyword), Name: words[0], Value: words[1],
			Start: fact.Start(l.options["start"]), Traits: list[fact.Trait](l, "traits"),
		})
	default:
		return fmt.Errorf("%.40q is out of place", l.keyword)
	}
	return err
}

func checkVersion(l line) error {
	n, _ := strconv.Atoi(strings.Join(l.words, " "))
	switch {
	case l.keyword != magic || n < 1:
		return errors.New("it is not a doorseal lock")
	case n > pinsVersion:
		return ErrNewer
	}
	return nil
}
