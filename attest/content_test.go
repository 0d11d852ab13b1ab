package attest

import "testing"

func TestOnlyWholePathsAreReplaced(t *testing.T) {
	for value, want := range map[string]string{
		"sh /src/a.sh /src":        "sh ./a.sh .",
		`A=/src/a:"/src/b"`:        `A=./a:"./b"`,
		"node ./src/a.js":          "node ./src/a.js",
		"sh /src2/a.sh lib/src/b":  "sh /src2/a.sh lib/src/b",
		"${ROOT}/src/a ~/src/b":    "${ROOT}/src/a ~/src/b",
		"http://src/a /src/src/b":  "http://src/a ./src/b",
		"https://a.invalid/src/go": "https://a.invalid/src/go",
	} {
		if got := replacePath(value, "/src", "."); got != want {
			t.Errorf("%s became %s, want %s", value, got, want)
		}
	}
}
