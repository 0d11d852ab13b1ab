package shell_test

import (
	"strings"
	"testing"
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
		`fish -c 'if true; echo (date); sh load.sh; end'`,
	} {
		if got := acts(script); !strings.Contains(got, fetched) {
			t.Errorf("%s: got %q", script, got)
		}
	}
}
