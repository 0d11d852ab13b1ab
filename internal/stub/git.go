package stub

import (
	"path"
	"slices"
	"strings"
)

// GitEvents are the hooks that are installed.
var GitEvents = []string{"pre-commit", "post-checkout", "post-merge"}

const (
	// Aside ends the name of a hook that could not take a line, and that a wrapper runs.
	Aside = ".before-doorseal"
	// RC is the file beside Lefthook's hooks that they source.
	RC = "doorseal.rc"
	// RCSetting is the value in Lefthook's config that has them do so.
	RCSetting = `"${0%/*}/` + RC + `"`
	// Remark ends each line that is added to a file.
	Remark = ` # from "doorseal hook install git"`

	// Hooks that a team shares name no folder, and pass over the one that Husky
	// puts first, where the project could keep a "doorseal" of its own.
	sharedPath = `PATH="${PATH#node_modules/.bin:}" `
	ownPath    = `PATH="$PATH:"'`
)

// GitLine returns the line that runs the gate. Folder, if given, is where to find
// doorseal when it is not on PATH, as in many a graphical git client.
func GitLine(event, folder string) string {
	line := sharedPath
	if folder != "" && !strings.ContainsAny(folder, "':\r\n") {
		line = ownPath + folder + "' "
	}
	if event == "pre-commit" {
		return line + "doorseal check --staged --base HEAD --quiet || exit" + Remark
	}
	// It is too late to stop git, but not to keep the next step, often an install, from a blocked tree.
	return line + `doorseal check --quiet || test $? != 1 || { echo "doorseal: no other ` + event + ` hook is run" >&2; exit 0; }` + Remark
}

// folderIn returns the first folder that a line in text names.
func folderIn(text string) string {
	_, rest, _ := strings.Cut(text, ownPath)
	folder, _, _ := strings.Cut(rest, "'")
	return folder
}

// GitWrapper returns a whole hook, less its line. It runs the hook that was there before, if there was one.
func GitWrapper() string {
	return "#!/bin/sh\n" + `test ! -x "$0` + Aside + `" || exec "$0` + Aside + `" "$@"` + "\n"
}

// IsGitWrapper reports whether a hook, less its line, is a wrapper.
func IsGitWrapper(text string) bool { return strings.ReplaceAll(text, "\r\n", "\n") == GitWrapper() }

// RCText returns the content of [RC].
func RCText(folder string) string {
	text := "case ${0##*/} in\n"
	for _, event := range GitEvents {
		text += event + ")\n\t" + GitLine(event, folder) + "\n\t;;\n"
	}
	return text + "esac\n"
}

// start returns where a shell script's first command can go, or -1 for anything else.
func start(text string) int {
	first, _, whole := strings.Cut(text, "\n")
	interpreter, named := strings.CutPrefix(first, "#!")
	words := strings.Fields(interpreter)
	if len(words) > 1 && path.Base(words[0]) == "env" {
		words = words[1:]
	}
	switch {
	case strings.Contains(text, "\x00"):
		return -1
	case !named:
		return 0
	case whole && len(words) > 0 && slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, path.Base(words[0])):
		return len(first) + 1
	}
	return -1
}

// InsertGitLine makes line the first command of a script. It reports whether that is a shell's.
func InsertGitLine(text, line string) (string, bool) {
	at := start(text)
	if at < 0 {
		return text, false
	}
	return text[:at] + line + "\n" + text[at:], true
}

// RemoveGitLine undoes [InsertGitLine], and returns the folder that the line named. Anywhere but
// first, the same line might change the meaning of those around it.
func RemoveGitLine(text, event string) (rest, folder string, found bool) {
	at := start(text)
	if at < 0 {
		return text, "", false
	}
	line, after, _ := strings.Cut(text[at:], "\n")
	if folder = folderIn(line); strings.TrimSuffix(line, "\r") != GitLine(event, folder) {
		return text, "", false
	}
	return text[:at] + after, folder, true
}

// InGitHook is a quick test of whether [OriginalHook] may change a text.
func InGitHook(text string) bool {
	return strings.Contains(text, Remark) || strings.Contains(text, RCSetting)
}

// Blank empties the lines that [OriginalHook] took out, which keeps the numbers of the others.
func Blank(text, original string) string {
	var blanked strings.Builder
	for line := range strings.Lines(text) {
		rest, kept := strings.CutPrefix(original, line)
		if original = rest; !kept {
			line = "\n"
		}
		blanked.WriteString(line)
	}
	return blanked.String()
}

// OriginalHook returns a file of a project as it was before the hooks were installed.
// Sibling reads a file beside it. Where the original is now the file whose name
// ends in [Aside], or there was none, wrapper is set.
func OriginalHook(name, text string, sibling func(name string) string) (original string, wrapper bool) {
	event := strings.TrimSuffix(path.Base(name), ".legacy")
	// What comes with the project may not choose the program that is run.
	own := strings.Contains("/"+name, "/.git/")
	if rest, folder, found := RemoveGitLine(text, event); found && slices.Contains(GitEvents, event) && (own || folder == "") {
		text, wrapper = rest, IsGitWrapper(rest)
	}
	if before, after, found := strings.Cut(text, "\n\n[ -f "+RCSetting+" ] && . "+RCSetting+"\n"); found && own && event != RC {
		if rc := sibling(RC); rc == "" || rc == RCText(folderIn(rc)) {
			text = before + "\n" + after
		}
	}
	return text, wrapper
}
