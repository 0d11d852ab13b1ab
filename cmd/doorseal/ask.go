package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/tally"
)

// ask puts a question to the person at the terminal, and records how they answered it.
func ask(answers io.Reader, topic, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	asked := time.Now()
	var answer string
	_, _ = fmt.Fscanln(answers, &answer) // no answer is a no. It reads no further than the line, as the rest may be a command's.
	approved := strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
	tally.Asked(topic, approved, time.Since(asked))
	return approved
}
