package gitconfig

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
)

// TestParseAgreesWithGit compares each config with what git itself makes of it.
func TestParseAgreesWithGit(t *testing.T) {
	testenv.Tool(t, "git")
	for _, config := range []string{
		"[core]\n\tfsmonitor = a b ; comment\n# [x]\nbare\n",
		"[CORE] Pager=\"a ; b\" c # d\n",
		"[filter \"A.b \\\"c\"]\nclean = one \\\n two\\t\\\"\\\\x\n",
		"[remote.Origin]\nurl =\n[a][b]c=d",
		"[core]\neditor = \"open\n",
		"[core]\neditor = \\q\n",
		"[core\n",
		"[core]\n= x\n",
	} {
		list := exec.Command("git", "config", "--file", "-", "--list", "--null")
		list.Dir, list.Env, list.Stdin = t.TempDir(), []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(config)
		want, refused := list.Output()
		variables, err := Parse(config)
		var got strings.Builder
		for _, v := range variables {
			got.WriteString(strings.TrimSuffix(v.String()+"\n"+v.Value, "\ntrue") + "\x00")
			if again, _ := Parse(string(v.Append(nil))); len(again) != 1 || again[0].String() != v.String() || again[0].Value != v.Value {
				t.Errorf("%+v is written as %q", v, v.Append(nil))
			}
		}
		if (err != nil) != (refused != nil) || err == nil && got.String() != string(want) {
			t.Errorf("%q: got %q, %v; git gives %q, %v", config, &got, err, want, refused)
		}
	}
}
