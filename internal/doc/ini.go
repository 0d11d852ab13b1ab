package doc

import (
	"iter"
	"strings"
)

// INI parses sections of "key = value" lines. It has no syntax errors, as the tools that
// read such files skip what they do not understand, and it keeps repeated keys.
// Keys before the first section are members of the root.
func INI(src string) ([]Reading, error) {
	if err := Bounded(src); err != nil {
		return nil, err
	}
	root := &Node{Kind: Map}
	section, sections := root, map[string]*Node{}
	for offset, line := range Lines(src, "#;") {
		if name, ok := strings.CutPrefix(line, "["); ok && strings.HasSuffix(name, "]") {
			name = strings.TrimSpace(name[:len(name)-1])
			if section = sections[strings.ToLower(name)]; section == nil {
				section = &Node{Kind: Map, Key: name, Offset: offset}
				sections[strings.ToLower(name)] = section
				root.add(section)
			}
			continue
		}
		key, value, assigned := strings.Cut(line, "=")
		if !assigned {
			value = "true"
		}
		section.add(&Node{Kind: String, Key: Unquote(key), Value: strings.TrimSpace(value), Offset: offset})
	}
	return []Reading{{Root: root}}, nil
}

// Lines yields the offset and trimmed text of each line that is neither blank nor
// starts with one of the comment characters. A lone CR ends a line too.
func Lines(src, comments string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for offset := 0; offset < len(src); {
			end := strings.IndexAny(src[offset:], "\r\n")
			if end < 0 {
				end = len(src) - offset
			}
			line := strings.TrimSpace(src[offset : offset+end])
			if line != "" && strings.IndexByte(comments, line[0]) < 0 && !yield(offset, line) {
				return
			}
			offset += end + 1
		}
	}
}

// Unquote trims a value, and the pair of quotes around it.
func Unquote(value string) string {
	value = strings.TrimSpace(value)
	if n := len(value); n >= 2 && (value[0] == '"' || value[0] == '\'') && strings.IndexByte(value[1:], value[0]) == n-2 {
		return value[1 : n-1]
	}
	return value
}
