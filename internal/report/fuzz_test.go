package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// FuzzEscaping holds that text stays text: it adds no control character, workflow command or element to any format.
func FuzzEscaping(f *testing.F) {
	f.Add(hostile)
	f.Add("`` <a> ` \\")
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	active, command := regexp.MustCompile(`<(a|img|script|style|h\d|details|table|!--)\b`), regexp.MustCompile(`(?m)^\s*::|##\[`)
	f.Fuzz(func(t *testing.T, s string) {
		if len(s) > 2000 {
			t.Skip("long findings are left out of some formats")
		}
		for _, format := range Formats() {
			shape := func(s string) (out string, commands, elements int) {
				out = render(t, format, hostileResult(s))
				var page strings.Builder
				if format == "html" {
					page.WriteString(out)
				} else if format == "markdown" && renderer.Convert([]byte(out), &page) != nil {
					t.Fatal("it cannot be rendered")
				}
				return out, len(command.FindAllString(out, -1)), len(active.FindAllString(page.String(), -1))
			}
			out, commands, elements := shape(s)
			if _, usualCommands, usualElements := shape("a"); commands > usualCommands || elements > usualElements {
				t.Errorf("%s gained a command or an element:\n%s", format, out)
			}
			if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || out[0] == '{' && !json.Valid([]byte(out)) {
				t.Errorf("%s has a control character, or is not valid: %q", format, out)
			}
		}
	})
}
