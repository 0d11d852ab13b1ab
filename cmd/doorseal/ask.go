package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/stats"
)

// confirm asks a question about what has been shown. Refusal starts the error for any answer but yes.
func confirm(topic, question, refusal, shown string) error {
	if !isTerminal(os.Stdin) {
		return hint.With(errors.New(refusal+": there is no terminal to ask at"), "once you have read the "+shown+", approve it with --yes")
	}
	if !ask(os.Stdin, topic, question) {
		return &exitError{exitBlocked, errors.New(refusal + ": it was not approved")}
	}
	return nil
}

// ask puts a question to the person at the terminal, and records how they answered it.
func ask(answers io.Reader, topic, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	asked := time.Now()
	var answer string
	_, _ = fmt.Fscanln(answers, &answer) // no answer is a no. It reads no further than the line, as the rest may be a command's.
	approved := strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
	stats.Asked(topic, approved, time.Since(asked))
	return approved
}
