package attest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// Options say where else to look than in the tree.
type Options struct {
	// Folder is the checkout that a tree from git belongs to. Its record then applies.
	Folder string
	// Base is the tree that a change starts from. Its seal applies unless the tree has a trusted one.
	Base *source.Tree
}

// Status is what is known of a tree's seal before its content is looked at.
type Status struct {
	// Current is the tree's seal, if it verifies. Newest is the newest that does:
	// that one, the base's, or one remembered. Personal covers the personal things.
	Current, Newest, Personal *Seal

	tree   *source.Tree
	policy *trust.Policy
	memory memory
	record record
	// stored is nil where neither of the seal's files exists.
	stored *signed
	// project is the id that the tree is bound to, and claimed the one in its lock. Either may be empty.
	project, claimed string
	// base is the base's seal, if it verifies, and baseHasOne is set even if it does not.
	base       *Seal
	baseHasOne bool
	problems   []fact.Fact
}

// homeFolder names the record of the home's own config.
const homeFolder = "~"

// Inspect verifies a tree's seal. A seal that is bad gives facts, not an error.
func Inspect(tree *source.Tree, policy *trust.Policy, options Options) (*Status, error) {
	s := &Status{tree: tree, policy: policy, memory: memoryOf(folderOf(tree, options))}
	var recordErr, storedErr error
	s.memory.steadily(func() {
		s.record, recordErr = s.memory.read()
		s.stored, storedErr = readStored(tree)
	})
	s.claimed = claimedProject(s.stored)
	if s.record.Local {
		s.stored, storedErr = s.record.Newest, nil
	}
	s.project = s.record.Project
	if options.Base != nil {
		stored, _ := readStored(options.Base) // what there is of it will not verify
		if s.baseHasOne, s.base = stored != nil, s.trusted(stored); s.base != nil {
			s.project = s.base.Project
		}
	}
	if storedErr == nil && s.stored != nil {
		storedErr = s.openCurrent()
	}
	s.Newest = newer(s.Current, s.base)
	if s.record.Newest != nil && (s.stored == nil || *s.record.Newest != *s.stored) {
		s.Newest = newer(s.Newest, s.trusted(s.record.Newest))
	}
	if s.Current != nil && s.Newest.Time.After(s.Current.Time) {
		s.problem("older", "the seal %s, of %s, is older than one of %s", s.Current.ID, day(s.Current.Time), day(s.Newest.Time))
	}
	for _, err := range []error{recordErr, storedErr, s.openPersonal()} {
		switch {
		case errors.Is(err, lock.ErrNewer):
			return nil, hint.With(err, "install a newer doorseal")
		case errors.Is(err, errConflict):
			s.problem("conflict", "%v", err)
		case err != nil:
			s.problem("invalid", "%v", err)
		}
	}
	return s, nil
}

func folderOf(tree *source.Tree, options Options) string {
	if tree.Project == nil {
		return homeFolder
	}
	return cmp.Or(options.Folder, tree.Dir)
}

var errMissing = errors.New("missing")

// readStored reads the seal's files with a tree of their own, which has cached
// nothing and follows no link out of the project.
func readStored(tree *source.Tree) (*signed, error) {
	files := &source.Tree{Project: tree.Project}
	var texts [2]string
	var errs [2]error
	for i, name := range []string{LockName, SignatureName} {
		if file, err := files.Read(name); errors.Is(err, fs.ErrNotExist) {
			errs[i] = fmt.Errorf("%s is %w", name, errMissing)
		} else if err != nil {
			errs[i] = fmt.Errorf("%s cannot be read: %w", name, err)
		} else {
			texts[i] = text.Decode(file.Data) // as git checks it out on Windows, or an editor saves it
		}
	}
	if errors.Is(errs[0], errMissing) && errors.Is(errs[1], errMissing) {
		return nil, nil
	}
	return &signed{texts[0], texts[1]}, cmp.Or(errs[0], errs[1])
}

func (s *Status) openCurrent() error {
	seal, err := open(*s.stored, s.policy)
	switch {
	case errors.Is(err, errUntrusted):
		p := s.problem("untrusted", "the seal was signed on %s by %s, whom you do not trust for this project", day(seal.Time), seal.Signer)
		p.Set("trust", seal.TrustCommand())
		if s.policy.System.OnlyTheseSigners {
			p.Set("fixed", s.policy.System.Path)
		}
	case errors.Is(err, errRevoked):
		s.problem("revoked", "the seal %s, of %s, was revoked", seal.ID, day(seal.Time))
	case err != nil:
		return err
	case s.project != "" && seal.Project != s.project:
		s.problem("foreign", "the seal is for the project %s, but this is %s", seal.Project, s.project)
	default:
		s.Current = seal
	}
	return nil
}

// trusted returns a seal from elsewhere, if it counts here.
func (s *Status) trusted(stored *signed) *Seal {
	if stored == nil {
		return nil
	}
	seal, err := open(*stored, s.policy)
	if err != nil || s.project != "" && seal.Project != s.project {
		return nil
	}
	return seal
}

// personalID keeps one folder's personal seal from passing for another's.
func (s *Status) personalID() string { return fact.Digest("personal", s.memory.folder)[:32] }

func (s *Status) openPersonal() error {
	if s.record.Personal == nil || s.tree.Dir == "" && s.tree.Project != nil {
		return nil // a tree from git has no personal things
	}
	key, err := trust.OwnKey()
	var seal *Seal
	if err == nil {
		seal, err = decode(*s.record.Personal)
	}
	if err == nil && (seal.Signer.Key != key.Public().Fingerprint() || seal.Project != s.personalID()) {
		err = errors.New("it was not made here with this machine's key")
	}
	if err == nil {
		err = seal.verify(trust.Signer{})
	}
	if err != nil {
		return fmt.Errorf("the seal on your personal files is broken: %w", err)
	}
	s.Personal = seal
	return nil
}

func newer(a, b *Seal) *Seal {
	if a == nil || b != nil && b.Time.After(a.Time) {
		return b
	}
	return a
}

func day(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func (s *Status) problem(name, format string, args ...any) *fact.Fact {
	s.problems = append(s.problems, s.sealFact(name, fmt.Sprintf(format, args...)))
	return &s.problems[len(s.problems)-1]
}

func (s *Status) sealFact(name, details string) fact.Fact {
	f := fact.Fact{
		Kind: fact.Seal, Path: LockName, Line: 1, Tool: "doorseal", Scope: fact.Project, Dir: ".",
		Name: name, Value: details, Digest: fact.Digest(name, details),
	}
	if s.tree.Project == nil {
		f.Path, f.Dir, f.Scope = homeFolder, homeFolder, fact.User
	}
	return *f.Set("command", s.sealCommand())
}

// sealCommand is what renews this seal.
func (s *Status) sealCommand() string {
	switch {
	case s.tree.Project == nil:
		return "doorseal seal --home"
	case s.record.Local:
		return "doorseal seal --local"
	}
	return "doorseal seal"
}

// Project returns the id for the tree's next seal, or "" if it has none yet. It keeps
// the one that teammates are bound to, even from a lock that is untrusted here.
func (s *Status) Project() string {
	if s.record.Local {
		return cmp.Or(s.claimed, s.project)
	}
	return cmp.Or(s.project, s.claimed)
}

// claimedProject finds the id even in a lock with a merge conflict.
func claimedProject(stored *signed) string {
	if stored != nil {
		for line := range strings.Lines(stored.Lock) {
			if id, ok := strings.CutPrefix(strings.TrimSpace(line), "project "); ok && IsID(id) {
				return id
			}
		}
	}
	return ""
}

// Problems returns what is wrong with the seal that the tree has.
func (s *Status) Problems() []fact.Fact { return s.problems }

// Applied returns the seal that the tree is held to, or nil. Where the tree's own
// is bad, an earlier one still shows what has changed.
func (s *Status) Applied() *Seal { return cmp.Or(s.Current, s.base, s.Newest) }

// Own returns the seal that makes the tree count as sealed, or nil.
func (s *Status) Own() *Seal {
	if s.tree.Project == nil {
		return s.Personal
	}
	return s.Current
}

// Remember notes that the current seal was verified in this folder. One from git is not
// in the folder: the commit that ends a seal still has it in its base.
func (s *Status) Remember() error {
	if s.tree.Dir == "" || s.Current == nil || s.Current != s.Newest || s.memory.path == "" || s.record.Newest != nil && *s.record.Newest == s.Current.stored {
		return nil
	}
	unlock, err := s.memory.lock(filesMutex)
	if err != nil {
		return err
	}
	defer unlock()
	r, err := s.memory.read()
	if err != nil || r.Local || r.Project != "" && r.Project != s.Current.Project {
		return err
	}
	// Another process may have seen a newer seal meanwhile, and flags may only be distrusting it for this run.
	if r.Newest != nil {
		if known, err := decode(*r.Newest); err == nil && known.Time.After(s.Current.Time) {
			return nil
		}
	}
	s.bind(&r, s.Current)
	return safefile.Write(s.memory.file(r))
}

func (s *Status) bind(r *record, seal *Seal) {
	if repo := git.Find(s.memory.folder); r.Project == "" && repo != nil {
		r.Tips = repo.Tips()
	}
	r.Project, r.Newest, r.Ended = seal.Project, &seal.stored, false
}
