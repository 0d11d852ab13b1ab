package report

import (
	"io"

	"github.com/doorseal/doorseal/internal/guard"
	"github.com/doorseal/doorseal/internal/text"
)

// Denial writes why an agent may not go on. A model reads it, so it quotes no source.
func Denial(w io.Writer, denial *guard.Denial) error {
	const most = 5
	p := &printer{}
	p.line("doorseal: %s", shown(denial.Reason))
	for i, f := range denial.Findings {
		if i == most {
			p.line("  and %d more", len(denial.Findings)-most)
			break
		}
		where := ""
		if f.Path != "" {
			where = shown(place(f.Path, f.Line)) + ": "
		}
		p.line("  %s: %s%s", p.label(f), where, text.Clip(shown(f.Message), 200))
	}
	p.line("%s", denial.Next)
	_, err := io.WriteString(w, p.String())
	return err
}
