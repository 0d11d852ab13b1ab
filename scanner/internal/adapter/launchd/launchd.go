// Package launchd reads the launch agents and daemons of macOS.
package launchd

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"howett.net/plist"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes launchd.
var Adapter = adapter.Adapter{Tool: "launchd", Title: "launchd", Files: adapter.Files{
	"{~/Library/LaunchAgents,/Library/LaunchAgents,/Library/LaunchDaemons}/*.plist": read,
}}

// job holds the keys that say what is started.
type job struct {
	Label, Program, WorkingDirectory string
	ProgramArguments                 []string
	EnvironmentVariables             map[string]any
}

func read(f *adapter.File) {
	if strings.TrimSpace(f.Text) == "" {
		return
	}
	j, err := decode(f)
	if err != nil {
		f.Unparseable("plist", err)
		return
	}
	argv := j.ProgramArguments
	if j.Program != "" { // the first argument is then only the name that the program sees
		argv = append([]string{j.Program}, argv[min(1, len(argv)):]...)
	}
	if len(argv) == 0 {
		return
	}
	run := &adapter.Run{Argv: argv, Dir: j.WorkingDirectory, Env: map[string]string{}}
	for name, value := range j.EnvironmentVariables {
		run.Env[name], _ = value.(string)
	}
	label := cmp.Or(j.Label, strings.TrimSuffix(path.Base(f.Path), ".plist"))
	offset := max(0, strings.Index(f.Text, argv[0]))
	e := f.Add(fact.Command, offset, "service "+label, adapter.CommandLine(argv), fmt.Sprintf("%q %q %q", argv, run.Dir, run.Env))
	if e.Starts("service "+label, run).AsService(label); isBinary(f) {
		e.Line, e.Excerpt = 1, e.Value
	}
}

func isBinary(f *adapter.File) bool { return bytes.HasPrefix(f.Data, []byte("bplist")) }

// maxSize bounds how deep the decoder can be made to recurse.
const maxSize = 1 << 20

func decode(f *adapter.File) (j job, err error) {
	if len(f.Data) > maxSize {
		return j, fmt.Errorf("%w: larger than 1 MiB", doc.ErrLimit)
	}
	defer func() {
		if fault := recover(); fault != nil { // the decoder panics on some damaged files
			err = fmt.Errorf("%v", fault)
		}
	}()
	data := f.Data
	if !isBinary(f) {
		data = []byte(f.Text)
		if _, rest, declared := strings.Cut(f.Text, "?>"); declared && strings.HasPrefix(strings.TrimSpace(f.Text), "<?xml") {
			data = []byte(rest) // the text is UTF-8 by now, whatever it declares
		}
	}
	_, err = plist.Unmarshal(data, &j)
	return j, err
}
