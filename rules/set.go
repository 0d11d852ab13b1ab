// Package rules turns the facts of a scan into findings. The rules are Rego, and own every severity.
// The built-in ones have a folder each in policy/, and [Load] reads a user's.
//
// [Builtin] finds what "doorseal scan" finds. The command also applies the policies, exclusions and
// exceptions that a project's .doorseal.yaml and a trust.yaml name. This package reads neither file.
package rules

import (
	"context"
	"io/fs"
	"slices"
	"sync"

	"github.com/doorseal/doorseal/internal/bundle"
	"github.com/doorseal/doorseal/scanner/fact"
)

// A Set is the built-in rules, or those of one policy. It is safe for concurrent use.
//
// A policy is compiled when it is first used, apart from every other, and can reach neither files nor the network.
// Where it is broken, or runs past [Deadline] or its memory, the methods return an [*Error].
type Set struct {
	// bundle is nil for the built-in rules.
	bundle *bundle.Bundle

	mutex    sync.Mutex
	compiled *policy
}

// Builtin returns doorseal's own rules.
func Builtin() *Set { return &Set{} }

// Load reads a policy from a folder or an OPA bundle (.tar.gz). If keyFile names a
// public key, that key must have signed it. If it is empty, a signed bundle is refused.
func Load(path, keyFile string) (*Set, error) {
	b, err := bundle.Open(path, keyFile)
	if err != nil {
		return nil, err
	}
	return &Set{bundle: b}, nil
}

// LoadFS reads a policy from a folder or a bundle in fsys, which may be a suspect project:
// no link leads out of it. It checks no signature.
func LoadFS(fsys fs.FS, name string) (*Set, error) {
	b, err := bundle.InProject(fsys, name)
	if err != nil {
		return nil, err
	}
	return &Set{bundle: b}, nil
}

// Judge returns what the rules find in the facts, worst first. It does not change the facts.
func (s *Set) Judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	if slices.ContainsFunc(facts, func(f fact.Fact) bool { return f.ID == "" }) {
		facts = slices.Clone(facts)
		fact.Identify(facts)
	}
	facts, err := Triage(ctx, facts)
	if err != nil {
		return nil, err
	}
	if s.bundle == nil {
		return judgeBuiltin(ctx, facts)
	}
	p, err := s.policy(ctx)
	if err != nil {
		return nil, err
	}
	return p.judge(ctx, facts)
}

// Rules describes the rules.
func (s *Set) Rules(ctx context.Context) ([]*Rule, error) {
	if s.bundle != nil {
		p, err := s.policy(ctx)
		if err != nil {
			return nil, err
		}
		return slices.Clone(p.rules), nil
	}
	var all []*Rule
	for _, id := range builtinIDs() {
		rule, err := BuiltinRule(id)
		if err != nil {
			return nil, err
		}
		all = append(all, rule)
	}
	return all, nil
}

// Compile does now what would wait for the first use, and so tells whether a policy is broken. Without it,
// the built-in rules are compiled for each judgement, as far as it needs them: call it if you judge often.
func (s *Set) Compile(ctx context.Context) error {
	if s.bundle == nil {
		return keepCompiled()
	}
	_, err := s.policy(ctx)
	return err
}

// Files returns what a policy was read from, by path: the files of a folder, or the one of a bundle.
func (s *Set) Files() map[string][]byte {
	if s.bundle == nil {
		return nil
	}
	return s.bundle.Sources()
}

func (s *Set) policy(ctx context.Context) (_ *policy, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.compiled == nil {
		s.compiled, err = load(ctx, s.bundle, false)
	}
	return s.compiled, err
}
