package rules

import (
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// An Error says where a policy is broken.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

func errorAt(at *ast.Location, format string, args ...any) *Error {
	return &Error{at.File, max(at.Row, 1), fmt.Sprintf(format, args...)}
}

// placed turns one of OPA's errors into an [Error], at fallback if it names no place.
func placed(err error, fallback *ast.Location) *Error {
	var (
		ours    *Error
		static  ast.Errors
		running *topdown.Error
		at      *ast.Location
	)
	message := err.Error()
	switch {
	case errors.As(err, &ours):
		return ours
	case errors.As(err, &static) && len(static) > 0:
		at, message = static[0].Location, static[0].Message
	case errors.As(err, &running):
		at, message = running.Location, running.Message
	}
	if at == nil || at.File == "" {
		at = fallback
	}
	return errorAt(at, "%s", message)
}
