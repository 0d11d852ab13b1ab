//go:build linux

package workspace

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/githook/stub"
	"github.com/doorseal/doorseal/internal/text"
)

// adapterFor returns what makes one of git's files fit for the sandbox, or nil if it is so already.
func adapterFor(name string) func([]byte) []byte {
	switch {
	case !strings.Contains(name, "/.git/"):
	case name == "/.git/config": // the identity comes first, so that the project's own wins
		return func(config []byte) []byte { return append(identity(), forCopy(config)...) }
	case text.MatchAny("*/.git/config */.git/modules/*/config", name):
		return forCopy
	case path.Base(name) == "config.worktree":
		return withoutCredentials
	case name == "/.git/info/exclude":
		return withUserIgnores
	case path.Dir(name) == "/.git/hooks" && path.Ext(name) != ".sample":
		return withoutGate
	}
	return nil
}

// forCopy has git go by sizes and modification times. A copy has other inodes, owners and change
// times than the index names, so git would read every file again.
func forCopy(config []byte) []byte {
	return append([]byte("[core]\n\tcheckStat = minimal\n\ttrustctime = false\n"), withoutCredentials(config)...)
}

// withoutGate drops doorseal's line from a hook. It is not inside, and gates each commit on the way out.
func withoutGate(hook []byte) (rest []byte) {
	for line := range bytes.Lines(hook) {
		if !bytes.Contains(line, []byte(stub.Remark)) {
			rest = append(rest, line...)
		}
	}
	return rest
}

var gitSecrets = sync.OnceValues(func() (key, login *regexp.Regexp) {
	return regexp.MustCompile(`(?im)^([ \t]*\[.*\])?[ \t]*(extraheader|helper|bare|[\w-]*(token|secret|pass|proxy|apikey)[\w-]*)[ \t]*=(.*\\\r?\n)*.*$`),
		regexp.MustCompile(`(?i)(https?://)[^/\s"]*@`)
})

// withoutCredentials also drops "bare", which a linked worktree's config may have.
func withoutCredentials(config []byte) []byte {
	key, login := gitSecrets()
	return login.ReplaceAll(key.ReplaceAll(config, []byte("$1")), []byte("$1"))
}

// identity returns the name and address in the user's git config, without which no commit can be made.
func identity() []byte {
	home, _ := os.UserHomeDir() // without one, there is no such file
	var found []byte
	for _, name := range []string{filepath.Join(filepath.Dir(git.UserIgnoreFile()), "config"), filepath.Join(home, ".gitconfig")} {
		if !filepath.IsAbs(name) {
			continue
		}
		config, _ := os.ReadFile(name) // most people have only one of them
		section := ""
		for line := range strings.Lines(string(config)) {
			line = strings.TrimSpace(line)
			key, _, _ := strings.Cut(strings.ToLower(line), "=")
			if key = strings.TrimSpace(key); strings.HasPrefix(key, "[") {
				section = key
			} else if section == "[user]" && (key == "name" || key == "email") {
				found = append(found, "[user]\n\t"+line+"\n"...)
			}
		}
	}
	return found
}

// withUserIgnores adds what the user ignores everywhere, so that "git add ." takes the same files inside.
func withUserIgnores(exclude []byte) []byte {
	everywhere, _ := os.ReadFile(git.UserIgnoreFile()) // few have one
	return append(append(everywhere, '\n'), exclude...)
}
