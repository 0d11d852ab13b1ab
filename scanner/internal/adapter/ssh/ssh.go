// Package ssh reads what OpenSSH runs, and whom it lets in.
package ssh

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// Adapter describes OpenSSH.
var Adapter = adapter.Adapter{Tool: "ssh", Title: "OpenSSH", Files: adapter.Files{
	"~/.ssh/config":              config,
	"~/.ssh/authorized_keys{,2}": authorizedKeys,
	"~/.ssh/rc":                  func(f *adapter.File) { f.Code("SSH login", flow.Shell).With(adapter.Shallow).Add(fact.ShellStart) },
}}

func config(f *adapter.File) {
	for offset, line := range doc.Lines(f.Text, "#") {
		end := strings.IndexAny(line+" ", " \t=")
		key, value := line[:end], strings.TrimLeft(line[end:], " \t=")
		switch strings.ToLower(key) {
		case "include":
			for pattern := range strings.FieldsSeq(value) {
				include(f, f.Tree.Join("~/.ssh", doc.Unquote(pattern)))
			}
		case "proxycommand", "localcommand", "knownhostscommand":
			command(f, offset, key, value)
		case "match":
			if i := strings.Index(strings.ToLower(" "+value), " exec "); i >= 0 {
				test := strings.TrimSpace(value[i+len("exec"):])
				if quoted, ok := strings.CutPrefix(test, `"`); ok {
					test, _, _ = strings.Cut(quoted, `"`)
				}
				command(f, offset, "Match exec", test)
			}
		case "pkcs11provider", "securitykeyprovider", "remoteforward":
			f.Add(fact.Setting, offset, key, value, value)
		}
	}
}

func include(f *adapter.File, pattern string) {
	fixed, _, _ := strings.Cut(pattern, "*")
	dir := source.Dir(fixed + "x")
	for _, name := range f.Glob(dir, strings.TrimLeft(pattern[len(dir):], "/")) {
		f.Include(name, config)
	}
}

func command(f *adapter.File, offset int, key, line string) {
	if line != "" && line != "none" {
		// A proxy exists to tie a shell's input to a host, and ssh chooses which.
		code := strings.NewReplacer("%h", "localhost", "%p", "22", "%d", flow.HomeDir).Replace(line)
		f.Line(offset, "ssh "+key, line).With(adapter.Shallow).Run.Code = code
	}
}

// authorizedKeys records each key by its fingerprint, and any command that it forces.
func authorizedKeys(f *adapter.File) {
	for offset, line := range doc.Lines(f.Text, "#") {
		words := strings.Fields(line)
		i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "AAAA") })
		if i < 0 {
			continue
		}
		key, _ := base64.StdEncoding.DecodeString(words[i]) // a damaged key lets nobody in, under any fingerprint
		sum := sha256.Sum256(key)
		e := f.Add(fact.Permission, offset, "authorized key", strings.Join(words[i+1:], " "), strings.Join(words[:i+1], " "))
		e.Set(fact.AttrFingerprint, "SHA256:"+base64.RawStdEncoding.EncodeToString(sum[:]))
		if _, forced, ok := strings.Cut(line, `command="`); ok {
			forced, _, _ = strings.Cut(strings.ReplaceAll(forced, `\"`, "'"), `"`)
			f.Line(offset, "SSH login", forced).With(adapter.Shallow)
		}
	}
}
