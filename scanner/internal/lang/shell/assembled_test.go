package shell_test

import (
	"strings"
	"testing"

	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/internal/flow/flowtest"
)

func TestAMistakeInAssembledCodeHidesNoPayload(t *testing.T) {
	const python = `import os; os.system('sh load.sh')`
	for _, script := range []string{
		`a=')'; eval "$a; sh load.sh"`,
		`a='if true; then'; eval "$a sh load.sh"`,
		`python3 -c "$(a) ) ; ` + python + `"`,
		`python3 -c "x = ( $(a); ` + python + `"`,
		`a='1 1'; python3 -c "$a; ` + python + `"`,
		`node -e "$(a) }); require('child_process').execSync('sh load.sh')"`,
		`"$(a)" -c 'b (; sh load.sh'`,
		`a='b=("c")'; eval "$a sh load.sh"`,
		`eval "$(a) b) sh load.sh"`,
		"#!/usr/bin/env unknown\n" + `b=("c") sh load.sh`,
		`fish -c 'if true; echo (date); sh load.sh; end'`,
	} {
		files := map[string]string{"a.sh": script, "load.sh": loader}
		bench := flowtest.Bench{Language: flow.Shell, World: catalog.NewWorld, Files: files}
		if got := strings.Join(bench.Acts("./a.sh"), ", "); !strings.Contains(got, fetched) {
			t.Errorf("%s: got %q", script, got)
		}
	}
}
