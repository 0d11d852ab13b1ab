package attest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/source"
)

// Reserve makes other reviews of the tree's folder wait, so that none undoes another unseen.
func Reserve(tree *source.Tree) (release func(), err error) {
	return memoryOf(folderOf(tree, Options{})).lock(reviewMutex)
}

// A Draft is the next seal, unsigned. It holds the content as it was reviewed,
// whatever has happened to the files since.
type Draft struct {
	// Project is nil for the home, where everything is personal.
	Project, Personal *lock.Lock
	// Changes is the drift from the newest locks that verify, or else from nothing.
	Changes []fact.Fact

	status *Status
}

// Draft prepares a seal of the content, with no accepted findings yet.
func (s *Status) Draft(content Content) *Draft {
	d := &Draft{status: s}
	prepare := func(last *Seal, project string, personal bool) *lock.Lock {
		before := &lock.Lock{}
		if last != nil {
			before = last.Lock
		}
		d.Changes = append(d.Changes, s.drift(before, content, personal)...)
		part := s.lockable(content, personal)
		next := lock.New(part.Facts, part.Files)
		next.Project = project
		return next
	}
	if s.tree.Project != nil {
		d.Project = prepare(s.Newest, cmp.Or(s.Project(), hexDigest([]byte(rand.Text()))[:32]), false)
		s.recordSubmodules(d.Project)
	}
	d.Personal = prepare(s.Personal, s.personalID(), true)
	return d
}

// Signing says who signs a draft, and where it goes.
type Signing struct {
	// Signer signs for the project. If nil, the machine's own key does, and is trusted from then on.
	Signer signature.Signer
	// Local keeps the seal in the state folder alone.
	Local bool
}

// keepsCurrent reports whether the project's seal already says what the draft would.
func (d *Draft) keepsCurrent(how Signing) bool {
	s := d.status
	if d.Project == nil {
		return true
	}
	if s.Current == nil || s.Current != s.Newest || how.Local != s.record.Local || s.Current.stored.Lock != string(d.Project.Format()) {
		return false
	}
	if how.Signer == nil {
		return true
	}
	if key := how.Signer.Public(); key != nil {
		return key.Fingerprint() == s.Current.Signer.Key
	}
	return s.Current.Signer.Key == ""
}

// Needless reports whether signing would approve nothing new.
func (d *Draft) Needless(how Signing) bool {
	last := d.status.Personal
	return d.keepsCurrent(how) && last != nil && last.stored.Lock == string(d.Personal.Format())
}

// An Outcome says what signing a draft did.
type Outcome struct {
	// Seal is the one now in force.
	Seal *Seal
	// Written is set if the project's files changed.
	Written bool
	// Untrusted is set if this user has yet to trust the signer.
	Untrusted bool
}

// Sign signs and stores the draft. If it is cut short, either the old seal or the new one stands.
func (d *Draft) Sign(ctx context.Context, how Signing) (*Outcome, error) {
	s := d.status
	own, err := trust.EnsureOwnKey()
	if err != nil {
		return nil, err
	}
	personal, err := sign(ctx, d.Personal, own, time.Now())
	if err != nil {
		return nil, err
	}
	r, out := s.record, &Outcome{Seal: cmp.Or(s.Current, personal)}
	r.Personal = &personal.stored
	if !d.keepsCurrent(how) {
		if out, err = d.signProject(ctx, cmp.Or[signature.Signer](how.Signer, own), how.Signer == nil); err != nil {
			return nil, err
		}
		r.Local, out.Written = how.Local, !how.Local
	}
	if d.Project != nil {
		s.bind(&r, out.Seal)
	}
	KeepCopies(s.tree, out.Seal, personal)
	unlock, err := s.memory.lock(filesMutex)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if out.Written {
		err = s.memory.writeWithProject(r)
	} else {
		err = safefile.Write(s.memory.file(r))
	}
	if err != nil {
		return nil, err
	}
	return out, s.memory.writeStaged(nil)
}

func (d *Draft) signProject(ctx context.Context, signer signature.Signer, isOwn bool) (*Outcome, error) {
	// A clock that runs behind a teammate's must not make the new seal the older one.
	now := time.Now()
	if last := d.status.Newest; last != nil && !now.After(last.Time) {
		now = last.Time.Add(time.Millisecond)
	}
	seal, err := sign(ctx, d.Project, signer, now)
	if err != nil {
		return nil, err
	}
	lasting := trust.Policy{System: d.status.policy.System, User: d.status.policy.User}
	switch allowing := lasting.Allowing(seal.Signer, seal.Project); {
	case len(allowing) > 0:
		seal.SignerName = allowing[0].Name
	case lasting.System.OnlyTheseSigners:
		return nil, hint.With(fmt.Errorf("not sealed: %s does not allow %s to seal this project", lasting.System.Path, seal.Signer),
			`"doorseal trust list" shows who may; sign as one of them with --key or --keyless`)
	case isOwn:
		seal.SignerName = "this machine"
		err = trust.Edit(func(f *trust.File) error {
			f.Add(trust.Signer{Name: seal.SignerName, Key: seal.Signer.Key})
			return nil
		})
	default:
		return &Outcome{Seal: seal, Untrusted: true}, nil
	}
	return &Outcome{Seal: seal}, err
}

// Forget ends a folder's seal, and reports whether it had one. If local is set,
// or the seal was local, the project's files stay.
func Forget(tree *source.Tree, local bool) (bool, error) {
	m := memoryOf(folderOf(tree, Options{}))
	unlock, err := m.lock(filesMutex)
	if err != nil {
		return false, err
	}
	defer unlock()
	r, _ := m.read() // a broken record is forgotten like any other
	_, err = os.Lstat(m.path)
	found := err == nil && !r.Ended
	if local || r.Local || tree.Project == nil {
		return found, errors.Join(remove(m.path), m.writeStaged(nil))
	}
	if stored, _ := readStored(tree); stored != nil { // even a broken one
		found = true
	}
	return found, errors.Join(m.writeWithProject(record{Ended: true}), m.writeStaged(nil))
}
