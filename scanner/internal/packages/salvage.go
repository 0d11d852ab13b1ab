package packages

import (
	"regexp"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/text"
)

// word matches a name or a version, and before it the sign of a range.
var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([~^<>]=? *)?(@?\w[\w./+-]*)`) })

// salvage searches a text that its extractor could not read, and that its package manager still may. Every
// format writes a version after its package's name, so each one is taken for that of the last name.
func (l *locked) salvage(content string) {
	last := Package{Ecosystem: l.format.ecosystem, Tool: l.format.tool, Path: l.name}
	number := 0
	for line := range strings.Lines(content) {
		if number++; text.MatchAny("#* //*", strings.TrimSpace(line)) {
			continue
		}
		for _, match := range word().FindAllStringSubmatch(line, -1) {
			name, version := l.nameAndVersion(match[2])
			if name != "" && match[1] == "" {
				last.Name, last.Line = name, number
			}
			if p := last; version != "" && match[1] == "" && p.Name != "" {
				if p.Version = version; l.Keep(p) {
					l.Packages = append(l.Packages, p)
				}
			}
		}
	}
}

// nameAndVersion reads a word, which may be either, neither, or as in "a/1.0.0" both.
func (l *locked) nameAndVersion(word string) (name, version string) {
	if at := strings.LastIndex(word, "node_modules/"); at >= 0 {
		word = word[at+len("node_modules/"):]
	}
	at := strings.LastIndexByte(word, '/')
	version, _, _ = strings.Cut(strings.TrimPrefix(word[at+1:], "@"), "_")
	switch {
	case strings.Contains(version, ".") && IsExact(l.format.ecosystem, version):
		return word[:max(at, 0)], version
	case text.MatchAny("version name npm", word), strings.Trim(word, "@0123456789.x") == "":
		return "", ""
	}
	return word, ""
}
