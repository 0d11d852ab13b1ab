package gate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/rules"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/scanner"
	"github.com/doorseal/doorseal/internal/scanner/stock"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/xdg"
)

// A memo remembers, for one folder, the two costly steps that depend on nothing but their input:
// the scan, and the built-in rules. The seal, trust, other policy and expiry are judged every time.
// A nil memo remembers nothing.
type memo struct {
	path string
	// header names the format, the program and the scan's options. Under another, nothing is remembered.
	header  []byte
	kept    remembered
	changed bool
}

type remembered struct {
	Trail source.Trail
	// Scan is kept encoded, as the gate goes on to change the facts.
	Scan     []byte
	Judged   [sha256.Size]byte
	Findings []fact.Finding
}

// memoryFor returns the state folder, unless the tree could have brought what is in it, or this user may not vouch
// for a tree. It is not the cache folder, which CI often moves into the checkout. Policy may be nil.
func memoryFor(tree *source.Tree, policy *trust.Policy, options Options) stock.Memory {
	state, err := xdg.State()
	if err != nil || policy != nil && policy.System.OnlyTheseSigners || program() == "" {
		return stock.Memory{}
	}
	if resolved, err := filepath.EvalSymlinks(state); err == nil { // otherwise nothing is there yet
		state = resolved
	}
	if _, inside := source.Below(cmp.Or(tree.Dir, options.Seal.Folder), filepath.Join(state, "scans")); inside {
		return stock.Memory{}
	}
	return stock.Memory{Folder: state, Program: program()}
}

// memoOf returns a folder's memo in the scanner's memory, or nil.
func memoOf(tree *source.Tree, options Options) *memo {
	state := options.Scanner.Memory.Folder
	if !options.Remember || state == "" || tree.Dir+options.Seal.Folder == "" || tree.WithHome {
		return nil
	}
	m := &memo{
		path:   filepath.Join(state, "scans", fact.Digest(tree.Dir, options.Seal.Folder)[:32]),
		header: fmt.Appendf(nil, "doorseal-scan 1 %s\n", fact.Digest(program(), tree.Dir, tree.Home, tree.SystemRoot, options.Scanner.Digest())),
	}
	data, _ := os.ReadFile(m.path) // there may be none
	data, ours := bytes.CutPrefix(data, m.header)
	if body := data[min(len(data), sha256.Size):]; ours {
		if sum := sha256.Sum256(body); !bytes.HasPrefix(data, sum[:]) || decode(body, &m.kept) != nil {
			m.kept = remembered{}
		}
	}
	return m
}

// program identifies this binary by its start, where the linker puts a digest of the whole. It is "" if there is none.
var program = sync.OnceValue(func() string {
	name, _ := os.Executable()
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		name = "/proc/self/exe" // an upgrade may have replaced the other
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 32<<10)
	const inELF, inOthers = "\x04\x00\x00\x00Go\x00\x00", "\xff Go build ID: "
	if _, err := io.ReadFull(file, start); err != nil || !bytes.Contains(start, []byte(inELF)) && !bytes.Contains(start, []byte(inOthers)) {
		return ""
	}
	return fact.Digest(string(start))
})

func (m *memo) scan(tree *source.Tree, options scanner.Options) *scanner.Result {
	if m == nil {
		return options.Scan(tree)
	}
	if result := new(scanner.Result); m.kept.Scan != nil && m.kept.Trail.Fits(tree, scanner.Notices) && decode(m.kept.Scan, result) == nil {
		return result
	}
	recording := tree.Recording(scanner.Notices)
	result := options.Scan(recording)
	for i := range result.Facts {
		result.Facts[i].Launch = nil // it may hold secrets, and only pinning needs it
	}
	if trail, ok := recording.Trail(); ok && result.Err == nil {
		m.kept.Trail, m.kept.Scan, m.changed = trail, encode(result), true
	}
	return result
}

func (m *memo) judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	if m == nil {
		return rules.Judge(ctx, facts)
	}
	hash := sha256.New()
	for _, f := range facts {
		f.Marks = nil // no rule sees them
		fmt.Fprintf(hash, "%#v", f)
	}
	if digest := [sha256.Size]byte(hash.Sum(nil)); digest != m.kept.Judged {
		findings, err := rules.Judge(ctx, facts)
		if err != nil {
			return nil, err
		}
		m.kept.Judged, m.kept.Findings, m.changed = digest, findings, true
	}
	findings := append([]fact.Finding{}, m.kept.Findings...)
	for i := range findings {
		findings[i].Chain = append([]string{}, findings[i].Chain...) // gob makes nil of what is empty
	}
	return findings, nil
}

func (m *memo) save() {
	if m != nil && m.changed {
		body := encode(m.kept)
		sum := sha256.Sum256(body)
		_ = safefile.WritePrivate(m.path, slices.Concat(m.header, sum[:], body)) // without it, the next check is only slower
	}
}

func encode(value any) []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(value) // it holds only plain fields, and no data fails to decode
	return data.Bytes()
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }
