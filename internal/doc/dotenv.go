package doc

import "strings"

// Dotenv parses a .env file as leniently as any of its readers, into a map. A name
// that is given twice is kept twice, since some readers take the first and some the last.
func Dotenv(src string) *Node {
	root := &Node{Kind: Map}
	for offset := 0; offset < len(src); {
		line := src[offset:]
		if end := strings.IndexAny(line, "\n\r"); end >= 0 {
			line = line[:end]
		}
		if n := assignment(line, src[offset:]); n != nil {
			n.Offset = offset
			root.add(n)
		}
		// The lines of a quoted value are read too: readers disagree on where one ends.
		offset += len(line) + 1
	}
	return root
}

// assignment parses the line that rest starts with.
func assignment(line, rest string) *Node {
	const longestValue = 1 << 16
	split := strings.IndexAny(line, "=:")
	if split < 0 {
		return nil
	}
	words := strings.Fields(line[:split])
	if len(words) == 0 || len(words) > 2 || len(words) == 2 && words[0] != "export" || words[0][0] == '#' {
		return nil
	}
	value := strings.TrimLeft(line[split+1:], " \t")
	n := &Node{Kind: String, Key: strings.Trim(words[len(words)-1], `'"`)}
	if value != "" && strings.ContainsAny(value[:1], "\"'`") {
		quoted := rest[len(line)-len(value)+1 : min(len(rest), len(line)+longestValue)]
		for i := 0; i < len(quoted); i++ {
			if quoted[i] == '\\' && value[0] == '"' {
				i++
			} else if quoted[i] == value[0] {
				if n.Value = quoted[:i]; value[0] == '"' {
					n.Value = strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(n.Value)
				}
				return n
			}
		}
	}
	value, _, _ = strings.Cut(" "+value, " #")
	n.Value = strings.TrimSpace(value)
	return n
}
