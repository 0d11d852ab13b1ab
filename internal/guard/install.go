package guard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/docedit"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/source"
)

// Install registers this doorseal as the agent's guard, in place of any other. It returns the file, and whether that changed.
func (a *Agent) Install(managed bool) (path string, changed bool, err error) {
	program, err := stub.Executable()
	if err != nil {
		return "", false, err
	}
	command, _ := json.Marshal(stub.GuardCommand(program, a.Name)) // any string can be written
	return a.edit(managed, func(path string, data []byte) ([]byte, error) {
		if filepath.Ext(path) == ".toml" {
			return a.addToTOML(withoutMarked(data), command)
		}
		return a.addToJSON(data, command, managed)
	})
}

// Uninstall undoes [Agent.Install]. A file that holds nothing else is removed.
func (a *Agent) Uninstall(managed bool) (path string, changed bool, err error) {
	return a.edit(managed, func(path string, data []byte) ([]byte, error) {
		if filepath.Ext(path) == ".toml" || len(data) == 0 {
			return withoutMarked(data), nil
		}
		return withoutGuard(data)
	})
}

func (a *Agent) blankFile() []byte { return []byte(cmp.Or(a.Blank, "{}\n")) }

func (a *Agent) edit(managed bool, change func(path string, data []byte) ([]byte, error)) (string, bool, error) {
	home, err := source.OpenHome(os.Getenv)
	if err != nil {
		return "", false, err
	}
	named := a.file(home, managed)
	file, folderMode := safefile.File{Path: resolve(named), Mode: 0o600}, fs.FileMode(0o700) // a dotfile manager's link stays a link
	if managed {
		file.Mode, folderMode = 0o644, 0o755
	}
	disk := &source.Tree{Home: home.Home}
	old, err := disk.Read(filepath.ToSlash(file.Path))
	if errors.Is(err, fs.ErrNotExist) {
		old, err = &source.File{Mode: file.Mode}, nil
	}
	if err == nil {
		file.Mode = old.Mode.Perm()
		file.Data, err = change(named, old.Data)
	}
	if err != nil {
		return named, false, hint.With(fmt.Errorf("%s is left as it is: %w", named, err), "repair it, then try again")
	}
	link, _ := os.Readlink(named) // most files are none
	switch {
	case bytes.Equal(file.Data, old.Data):
		return named, false, nil
	case link == "" && (len(file.Data) == 0 || bytes.Equal(file.Data, a.blankFile())):
		err = os.Remove(file.Path)
	default:
		if err = os.MkdirAll(filepath.Dir(file.Path), folderMode); err == nil {
			err = safefile.Write(file)
		}
	}
	if managed && errors.Is(err, fs.ErrPermission) {
		err = hint.With(err, "--managed needs an administrator's rights")
	}
	return named, err == nil, err
}

// guardHooks returns the hooks below n that run some doorseal's guard.
func guardHooks(n *doc.Node) (hooks []*doc.Node) {
	n.Walk(func(hook *doc.Node) {
		if line := hook.Get("command").Text(); strings.Contains(filepath.Base(stub.GuardProgram(line)), "doorseal") || stub.IsOwnGuard(line) {
			hooks = append(hooks, hook)
		}
	})
	return hooks
}

func parseJSON(data []byte) (*docedit.Document, error) {
	document, err := docedit.Parse(docedit.JSON, data)
	if err != nil || document.JSON5 || len(document.Readings) == 0 {
		return nil, errors.New("it is not valid JSON")
	}
	return document, nil
}

// hooksIn returns the hooks of a JSON file.
func hooksIn(data []byte) *doc.Node {
	if document, err := parseJSON(data); err == nil {
		return document.Root().Get("hooks")
	}
	return nil
}

func withoutGuard(data []byte) ([]byte, error) {
	document, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	var ours []int
	for _, hook := range guardHooks(hooksIn(data)) {
		ours = append(ours, hook.Offset)
	}
	if len(ours) > 0 && len(hooksIn(document.Cut(ours...)).Members()) == 0 {
		ours = append(ours, hooksIn(data).Offset)
	}
	return document.Cut(ours...), nil
}

func (a *Agent) addToJSON(data, command []byte, managed bool) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = a.blankFile()
	}
	rest, err := withoutGuard(data)
	if err != nil {
		return nil, err
	}
	document, err := parseJSON(rest)
	if err == nil && managed && a.Switch != nil {
		document, err = document.Set("true", a.Switch...)
	}
	for _, event := range a.Events {
		if err == nil {
			document, err = document.Append(fmt.Sprintf(a.Hook, command), "hooks", event)
		}
	}
	if err != nil || sameHooks(data, document.Data) && !managed {
		return data, err
	}
	return document.Data, nil
}

// sameHooks reports whether two files have the same hooks, in whatever order.
func sameHooks(a, b []byte) bool {
	spell := func(data []byte) (groups []string) {
		for _, event := range hooksIn(data).Members() {
			for _, group := range event.Items() {
				groups = append(groups, event.Key+group.Canonical(nil))
			}
		}
		slices.Sort(groups)
		return groups
	}
	return slices.Equal(spell(a), spell(b))
}

// mark ends each line that is added to a TOML file.
const mark = " # doorseal guard"

func withoutMarked(data []byte) []byte {
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(data)), func(line []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(line), []byte(mark)) })
	return slices.Concat(lines...)
}

// addToTOML writes Codex's requirements, which also pin its hooks on.
func (a *Agent) addToTOML(data, command []byte) ([]byte, error) {
	const pin = "hooks = true" + mark + "\n"
	var settings struct{ Features struct{ Hooks *bool } }
	if toml.Unmarshal(data, &settings) != nil {
		return nil, errors.New("it is not valid TOML")
	}
	if settings.Features.Hooks != nil && !*settings.Features.Hooks {
		return nil, errors.New("it switches hooks off")
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	if lines := slices.Collect(strings.Lines(string(data))); settings.Features.Hooks == nil {
		header := slices.IndexFunc(lines, func(line string) bool { return text.Match("[features]*", strings.ReplaceAll(line, " ", "")) })
		if header < 0 {
			lines, header = append(lines, "[features]"+mark+"\n"), len(lines)
		}
		data = []byte(strings.Join(slices.Insert(lines, header+1, pin), ""))
	}
	for _, event := range a.Events {
		data = fmt.Appendf(data, "[[hooks.%s]]%s\nhooks = [{ type = \"command\", command = %s }]%[2]s\n", event, mark, command)
	}
	if toml.Unmarshal(data, &settings) != nil {
		return nil, errors.New("its hooks or features are written inline, where nothing can be added")
	}
	return data, nil
}
