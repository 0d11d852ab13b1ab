package markdown

import (
	"strings"
	"testing"
)

// FuzzFindCode holds that code comes in order, without overlap, and from where it says.
func FuzzFindCode(f *testing.F) {
	f.Add("---\na: b\n---\n`c` ``d`e`` `\n> ```sh x\nf\n````\n~~~\ng")
	f.Fuzz(func(t *testing.T, src string) {
		end := 0
		for _, c := range FindCode(src) {
			if c.Start < end || c.Offset <= c.Start || c.End > len(src) || !strings.HasPrefix(src[c.Offset:c.End], c.Text) {
				t.Fatalf("%+v follows %d", c, end)
			}
			end = c.End
		}
		if matter, offset := FrontMatter(src); matter != "" && !strings.HasPrefix(src[offset:], matter+"---") {
			t.Errorf("the front matter is %q at %d", matter, offset)
		}
	})
}
