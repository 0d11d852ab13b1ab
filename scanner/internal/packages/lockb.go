package packages

import (
	"fmt"
	"regexp"
	"strings"
)

// lockbStart begins bun.lockb, the binary lockfile of Bun before 1.2.
const lockbStart = "#!/usr/bin/env bun\nbun-lockfile-format-v0\n"

// lockbAsText spells such a file as a bun.lock. Its strings hold the address of each package's tarball.
func lockbAsText(data []byte) string {
	tarball := regexp.MustCompile(`/(@[\w.~-]+/)?([\w.~-]+)/-/(?:@[\w.~-]+/)?([\w.~+-]+?)\.tgz`)
	var entries []string
	for i, match := range tarball.FindAllSubmatch(data, -1) {
		scope, name, file := string(match[1]), string(match[2]), string(match[3])
		if version, ok := strings.CutPrefix(file, name+"-"); ok {
			entries = append(entries, fmt.Sprintf(`"%d": [%q]`, i, scope+name+"@"+version))
		}
	}
	return `{"packages": {` + strings.Join(entries, ",\n") + "}}"
}
