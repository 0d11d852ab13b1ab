package rules

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Deadline is how long a policy may take to compile, and then to judge. The built-in rules have none.
const Deadline = 10 * time.Second

// The memory that a policy may use.
const (
	maxGrowth = 1 << 30
	maxText   = 8 << 20
)

type limitedKey struct{}

// limited runs work until it ends, or takes too long or too much memory. OPA stops
// between steps, so work that is stuck inside one is left behind, not waited for.
func limited[T any](ctx context.Context, at *ast.Location, work func(context.Context) (T, error)) (T, error) {
	ctx, stop := context.WithCancelCause(context.WithValue(ctx, limitedKey{}, true))
	defer stop(nil)
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()

	type outcome struct {
		value T
		err   error
	}
	done, ceiling := make(chan outcome, 1), memoryInUse()+maxGrowth
	go func() {
		var o outcome
		defer func() {
			if problem := recover(); problem != nil {
				o.err = fmt.Errorf("OPA failed on it: %v", problem)
			}
			done <- o
		}()
		o.value, o.err = work(ctx)
	}()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	var none T
	for ctx.Err() == nil {
		select {
		case o := <-done:
			if o.err == nil {
				return o.value, nil
			} else if ctx.Err() == nil {
				return none, placed(o.err, at)
			}
		case <-tick.C:
			if memoryInUse() > ceiling {
				stop(errors.New("it takes more than 1 GiB of memory"))
			}
		}
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return none, errorAt(at, "it did not end before the deadline")
	}
	return none, placed(context.Cause(ctx), at)
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// limitTexts bounds the functions whose result can be vastly larger than their
// arguments. One such call could ask for more memory than there is, too fast to be stopped.
func limitTexts() {
	length := func(t *ast.Term) int64 { return weight(t.Value, maxText) }
	literal := func(t *ast.Term) string { s, _ := t.Value.(ast.String); return string(s) }
	for name, size := range map[string]func(args []*ast.Term) int64{
		"json.marshal":             func(a []*ast.Term) int64 { return length(a[0]) },
		"internal.template_string": func(a []*ast.Term) int64 { return length(a[0]) },
		"array.flatten":            func(a []*ast.Term) int64 { return length(a[0]) },
		"regex.replace":            func(a []*ast.Term) int64 { return length(a[0]) * length(a[2]) },
		"strings.replace_n":        func(a []*ast.Term) int64 { return length(a[0]) * length(a[1]) },
		"concat": func(a []*ast.Term) int64 {
			if items, ok := a[1].Value.(interface{ Len() int }); ok {
				return length(a[1]) + int64(items.Len())*length(a[0])
			}
			return 0
		},
		"replace": func(a []*ast.Term) int64 {
			return length(a[0]) + int64(strings.Count(literal(a[0]), literal(a[1])))*length(a[2])
		},
		"sprintf": func(a []*ast.Term) int64 { return length(a[0]) + formatted(literal(a[0]), length(a[1])) },
	} {
		ast.BuiltinMap[name].CanSkipBctx = false // or OPA would pass no context
		call := topdown.GetBuiltin(name)
		topdown.RegisterBuiltinFunc(name, func(b topdown.BuiltinContext, args []*ast.Term, next func(*ast.Term) error) error {
			if b.Context != nil && b.Context.Value(limitedKey{}) != nil && size(args) > maxText {
				return topdown.Halt{Err: &topdown.Error{Code: topdown.BuiltinErr, Location: b.Location, Message: name + " could make more than 8 MiB"}}
			}
			return call(b, args, next)
		})
	}
}

// formatted is the most that a format's verbs can make of arguments of a size.
func formatted(format string, arguments int64) (size int64) {
	const widest = 1_000_000 // fmt refuses more
	for verb := range strings.SplitSeq(format, "%") {
		flags := verb[:len(verb)-len(strings.TrimLeft(verb, "+-# .*[]0123456789"))]
		if size += arguments; len(flags) > 4 || strings.Contains(flags, "*") {
			size += widest
		} else if flags != "" {
			size += widest / 100
		}
	}
	return size
}

// weight is about the length of a value as text, and at least 1. It stops counting past
// limit, as a value whose parts are shared may be far larger than the memory that holds it.
func weight(value ast.Value, limit int64) int64 {
	sum := int64(1)
	add := func(part *ast.Term) bool { sum += weight(part.Value, limit-sum); return sum > limit }
	switch v := value.(type) {
	case ast.String:
		sum += int64(len(v))
	case ast.Number:
		sum += int64(len(v))
	case *ast.Array:
		v.Until(add)
	case ast.Set:
		v.Until(add)
	case ast.Object:
		v.Until(func(key, value *ast.Term) bool { return add(key) || add(value) })
	}
	return sum
}
