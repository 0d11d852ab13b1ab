// Package prompt works out what a text tells a model to do.
package prompt

import (
	"slices"

	"github.com/doorseal/doorseal/internal/scanner/markdown"
)

// Marks returns the commands, URLs and hidden text in a text.
func Marks(src string) []string {
	var marks []string
	for _, c := range commands(src, markdown.FindCode(src)) {
		marks = commandMarks(marks, c)
	}
	urls(src, func(url string) { marks = append(marks, mark("links to", url)) })
	for _, h := range hidings(src) {
		marks = append(marks, mark("hides text in", h.how+": "+h.says))
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}
