package stub

import (
	"strings"
	"testing"
)

func TestOriginalForgivesOnlyWhatInstallWrites(t *testing.T) {
	shared, own := GitLine("pre-commit", "")+"\n", GitLine("pre-commit", "/opt/b in")+"\n"
	sourcing := "#!/bin/sh\n\n[ -f " + RCSetting + " ] && . " + RCSetting + "\n\nx\n"
	for _, c := range []struct{ about, name, text, rc, want string }{
		{"first", ".husky/pre-commit", shared + "x\n", "", "x\n"},
		{"after the interpreter", ".git/hooks/pre-commit", "#!/usr/bin/env bash\n" + own + "x", "", "#!/usr/bin/env bash\nx"},
		{"CRLF", ".husky/pre-commit", strings.ReplaceAll(shared+"x\n", "\n", "\r\n"), "", "x\r\n"},
		{"our rc file", ".git/hooks/pre-push", sourcing, RCText("/opt"), "#!/bin/sh\n\nx\n"},
		{"another rc file", ".git/hooks/pre-push", sourcing, RCText("/opt") + "x\n", ""},
		{"a folder that the project names", ".husky/pre-commit", own, "", ""},
		{"a command in the folder", ".git/hooks/pre-commit", strings.Replace(own, "b in", "'$(x)'", 1), "", ""},
		{"a command after it", ".husky/pre-commit", strings.Replace(shared, " #", "; x #", 1), "", ""},
		{"further down", ".husky/pre-commit", "echo \\\n" + shared + "x\n", "", ""},
		{"another language", ".githooks/pre-commit", "#!/usr/bin/python3\n" + shared, "", ""},
		{"another file", "start.sh", shared, "", ""},
	} {
		if c.want == "" {
			c.want = c.text
		}
		if got, _ := OriginalHook(c.name, c.text, func(string) string { return c.rc }); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}
