package packages

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// batchSize is about the size of the pieces that a large lockfile is cut into.
const batchSize = 4 << 10

// A piece is a document for an extractor, with the number of the file's lines before it.
type piece struct {
	text  string
	after int
}

func whole(content string) ([]piece, error) { return []piece{{content, 0}}, nil }

// decode ends each line with a bare LF. The extractors that go by line would silently pass over any other.
func decode(data []byte) string {
	if bytes.HasPrefix(data, []byte(lockbStart)) {
		return lockbAsText(data)
	}
	s := strings.ReplaceAll(text.Decode(data), "\r", "\n")
	if !strings.Contains(s, " \n") && !strings.Contains(s, "\t\n") {
		return s
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Join(lines, "\n")
}

// sides returns the content, or both sides of its merge conflicts, which npm, pnpm and Yarn resolve by themselves. Lines keep their numbers.
func sides(content string) []string {
	if !strings.Contains(content, "\n=======") {
		return []string{content}
	}
	var ours, theirs strings.Builder
	inOurs, inTheirs := true, true
	for line := range strings.Lines(content) {
		switch line[:min(len(line), 7)] {
		case "<<<<<<<":
			inOurs, inTheirs, line = true, false, "\n"
		case "|||||||":
			inOurs, inTheirs, line = false, false, "\n"
		case "=======":
			inOurs, inTheirs, line = false, true, "\n"
		case ">>>>>>>":
			inOurs, inTheirs, line = true, true, "\n"
		}
		for side, has := range map[*strings.Builder]bool{&ours: inOurs, &theirs: inTheirs} {
			if has {
				side.WriteString(line)
			} else {
				side.WriteByte('\n')
			}
		}
	}
	return []string{ours.String(), theirs.String()}
}

// yamlDocuments parts a stream, of which the extractor would read only the first document.
func yamlDocuments(content string) (pieces []piece, _ error) {
	after := 0
	for document := range strings.SplitSeq(plainPeers(content), "\n---\n") {
		if strings.Contains(document, "packages") {
			pieces = append(pieces, pnpmBatches(document, after)...)
		}
		after += strings.Count(document, "\n") + 2
	}
	return pieces, nil
}

// pnpmBatches cuts the packages of a document into small ones: the extractor compares each key of a mapping
// with every other. One that pnpm would not write, with an anchor or an odd key at the top, stays whole.
func pnpmBatches(document string, after int) (pieces []piece) {
	whole := []piece{{document, after}}
	if text.ContainsAny(document, ": &", "- &", "  &", "[&", "{&", ", &") {
		return whole
	}
	var head, section string
	offset, from, first, depth := 0, 0, 0, 0
	flush := func() {
		if section == "packages" && from < offset {
			pieces = append(pieces, piece{head + "packages:\n" + document[from:offset], first - 2})
		}
		from, first = offset, after
	}
	for line := range strings.Lines(document) {
		content := strings.TrimLeft(line, " ")
		switch indent := len(line) - len(content); {
		case content == "" || content[0] == '\n' || content[0] == '#' || line == "---\n":
		case indent == 0:
			flush()
			section, _, _ = strings.Cut(line, ":")
			if from, first, depth = offset+len(line), after+1, 0; section == "lockfileVersion" {
				head = line
			}
			isWord := strings.TrimFunc(section, unicode.IsLetter) == ""
			if !isWord || section == "packages" && (line != "packages:\n" || head == "") {
				return whole
			}
		case depth == 0:
			depth = indent
		case indent == depth && offset-from > batchSize && content[0] != ':':
			flush()
		}
		offset, after = offset+len(line), after+1
	}
	if flush(); head == "" {
		return whole
	}
	return pieces
}

// plainPeers respells the peers in a key of pnpm 8, as in "/a@1.0.0(@scope/b@2.0.0)". The extractor would silently drop the package.
func plainPeers(content string) string {
	var plain strings.Builder
	respell := strings.NewReplacer("/", "+", "@", "+")
	for line := range strings.Lines(content) {
		if key, peers, ok := strings.Cut(line, "("); ok && strings.HasPrefix(strings.TrimLeft(key, ` '"`), "/") {
			line = key + "(" + respell.Replace(peers)
		}
		plain.WriteString(line)
	}
	return plain.String()
}

// shortLines refuses a line at which the extractor would silently stop.
func shortLines(content string) ([]piece, error) {
	for line := range strings.Lines(content) {
		if len(line) >= bufio.MaxScanTokenSize {
			return nil, fmt.Errorf("%w: a line is longer than 64 KiB", doc.ErrLimit)
		}
	}
	return whole(content)
}

// shallowTOML refuses nesting that would overflow the extractor's stack, which nothing recovers from.
func shallowTOML(content string) ([]piece, error) {
	if _, err := doc.TOML(content); err != nil {
		return nil, err
	}
	return whole(content)
}

// plainRequirements respells what pip accepts and the extractor passes over: dots and capitals
// in a name, a version in brackets or among other bounds, and long options.
func plainRequirements(content string) ([]piece, error) {
	const mostContinued = 200_000 // the extractor recurses on each
	if strings.Count(content, `\`) > mostContinued {
		return nil, fmt.Errorf("%w: more than 200,000 lines are continued", doc.ErrLimit)
	}
	var plain strings.Builder
	for line := range strings.Lines(content) {
		line = strings.TrimLeft(line, " \t")
		if file, ok := strings.CutPrefix(line, "--requirement"); ok {
			line = "-r" + strings.TrimPrefix(file, "=")
		}
		if end := strings.IndexAny(line+" ", " \t\n=<>~![(;#@"); line != "" && line[0] != '-' {
			line = strings.ToLower(strings.ReplaceAll(line[:end], ".", "-")) + onlyExact(line[end:])
		}
		plain.WriteString(line)
	}
	return shortLines(plain.String())
}

// onlyExact takes what follows a requirement's name, and keeps of "(>=1,==1.2)" only "==1.2".
func onlyExact(rest string) string {
	end := strings.IndexAny(rest+"\n", ";#@\\\n")
	_, exact, ok := strings.Cut(rest[:end], "==")
	if !ok || !strings.ContainsAny(rest[:end], "(,") {
		return rest
	}
	return "==" + exact[:strings.IndexAny(exact+",", ",)")] + " " + rest[end:]
}

func bunBatches(content string) ([]piece, error) {
	if _, err := doc.JSON(content); errors.Is(err, doc.ErrLimit) {
		return nil, err
	}
	standard, err := hujson.Standardize([]byte(content)) // which moves nothing
	if err != nil {
		return nil, err
	}
	sections, err := batches(string(standard), func(_, _ string) bool { return true })
	return sections["packages"], err
}

func npmBatches(content string) ([]piece, error) {
	content = strings.ReplaceAll(content, `"resolved": false`, `"resolved": null`) // npm 5 and 6 write that, and the extractor wants a string
	// Any other key is the folder of one of the project's own packages.
	sections, err := batches(content, func(section, key string) bool { return section != "packages" || strings.Contains(key, "node_modules/") })
	if pieces, ok := sections["packages"]; ok {
		return pieces, err
	}
	return sections["dependencies"], err
}

// batches cuts the wanted members of a JSON lockfile's sections into small documents. The extractors
// search the whole document for the line of each package, which takes seconds in a large one.
func batches(content string, wanted func(section, key string) bool) (map[string][]piece, error) {
	c := &cutter{Decoder: json.NewDecoder(strings.NewReader(content)), content: content}
	sections := map[string][]piece{}
	err := c.members(func(section string, _ int) (err error) {
		if section != "packages" && section != "dependencies" {
			return c.skip()
		}
		pieces, err := c.cut(section, wanted)
		sections[section] = append(sections[section], pieces...)
		return err
	})
	return sections, err
}

type cutter struct {
	*json.Decoder
	content string
	// lines counts the line ends before the offset counted.
	lines, counted int
}

func (c *cutter) skip() error { return c.Decode(new(json.RawMessage)) }

// members calls take before each value of an object, with its key and where that starts.
func (c *cutter) members(take func(key string, start int) error) error {
	if token, err := c.Token(); err != nil || token != json.Delim('{') {
		return errors.Join(err, errors.New("an object is expected"))
	}
	for c.More() {
		start := int(c.InputOffset())
		token, err := c.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := take(key, start+strings.IndexByte(c.content[start:], '"')); err != nil {
			return err
		}
	}
	_, err := c.Token()
	return err
}

func (c *cutter) cut(section string, wanted func(section, key string) bool) (pieces []piece, err error) {
	from, to := 0, 0
	flush := func() {
		if from < to {
			c.lines, c.counted = c.lines+strings.Count(c.content[c.counted:from], "\n"), from
			pieces = append(pieces, piece{`{"` + section + `":{` + c.content[from:to] + "}}", c.lines})
		}
		from, to = 0, 0
	}
	err = c.members(func(key string, start int) error {
		if err := c.skip(); err != nil || !wanted(section, key) {
			flush()
			return err
		}
		if from == 0 {
			from = start
		}
		if to = int(c.InputOffset()); to-from > batchSize {
			flush()
		}
		return nil
	})
	flush()
	return pieces, err
}
