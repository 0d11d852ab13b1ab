package gate

import (
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/ruletest"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

func TestOrdinaryRepositoriesPass(t *testing.T) {
	var report strings.Builder
	wrong, median := surveyRepositories(t, &report, unpackCorpus(t))
	if wrong > 1 || median > 3 {
		t.Error(report.String())
	}
}

// BenchmarkDetection prints what "make bench-detection" shows. DOORSEAL_REPOSITORIES
// may name a folder of more repositories to survey.
func BenchmarkDetection(b *testing.B) {
	surveyAttacks(b, os.Stdout, ruleCases, ruleOf)
	fmt.Println("\nCases written for no rule")
	surveyAttacks(b, os.Stdout, independentCases, stem)
	fmt.Println("\nThe corpus")
	surveyRepositories(b, os.Stdout, unpackCorpus(b))
	if dir := os.Getenv("DOORSEAL_REPOSITORIES"); dir != "" {
		fmt.Println("\n" + dir)
		surveyRepositories(b, os.Stdout, dir)
	}
}

func unpackCorpus(t testing.TB) string {
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Tool(t, "tar"), "-xzf", testenv.Shared(t, "corpus/repos.tar.gz"), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(dir, "repos")
}

// surveyAttacks plays every case with the indicators off, and counts verdicts by the behaviour that their file is about.
func surveyAttacks(t testing.TB, w io.Writer, pattern string, behaviourOf func(file string) string) {
	type tally struct{ caught, attacks, passed, harmless int }
	tallies, total := map[string]*tally{}, &tally{}
	for _, file := range caseFiles(t, pattern) {
		behaviour := behaviourOf(file)
		if behaviour == "known-bad" || behaviour == "vulnerable-version" { // these are look-ups, and no behaviour
			continue
		}
		if tallies[behaviour] == nil {
			tallies[behaviour] = &tally{}
		}
		for _, c := range ruletest.Read(t, file) {
			result := scanBehaviour(t, c)
			for _, sum := range []*tally{tallies[behaviour], total} {
				switch hostile := c.Want.AtLeast(fact.High); {
				case hostile && result.Blocked():
					sum.caught, sum.attacks = sum.caught+1, sum.attacks+1
				case hostile:
					sum.attacks++
				case !result.Blocked():
					sum.passed, sum.harmless = sum.passed+1, sum.harmless+1
				default:
					sum.harmless++
				}
			}
		}
	}
	row := func(name string, s *tally) {
		fmt.Fprintf(w, "%-26s %7d/%-7d %7d/%d\n", name, s.caught, s.attacks, s.passed, s.harmless)
	}
	fmt.Fprintf(w, "%-26s %s  %s\n", "behaviour", "attacks blocked", "look-alikes passed")
	for _, behaviour := range slices.Sorted(maps.Keys(tallies)) {
		row(behaviour, tallies[behaviour])
	}
	row("all", total)
}

// surveyRepositories scans each folder in dir, and returns how many are wrongly blocked and the median count of findings.
func surveyRepositories(t testing.TB, w io.Writer, dir string) (wrong, median int) {
	deserved := deservedBlocks(t)
	repositories, err := os.ReadDir(dir)
	if err != nil || len(repositories) == 0 {
		t.Fatalf("no repositories in %s: %v", dir, err)
	}
	var counts []int
	for _, repository := range repositories {
		name := repository.Name()
		result, err := Scan(t.Context(), &source.Tree{Project: vfs.Folder(filepath.Join(dir, name))}, Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		counts = append(counts, len(result.Findings))
		undeserved := func(f fact.Finding) bool { return result.Blocks(f) && deserved[name+"\t"+f.Rule] == "" }
		if i := slices.IndexFunc(result.Findings, undeserved); i >= 0 {
			wrong++
			f := result.Findings[i]
			fmt.Fprintf(w, "wrong:    %s: %s at %s:%d: %s\n", name, f.Rule, f.Path, f.Line, f.Message)
		} else if result.Blocked() {
			fmt.Fprintf(w, "deserved: %s: %s\n", name, deserved[name+"\t"+result.Findings[0].Rule])
		}
	}
	slices.Sort(counts)
	median = counts[len(counts)/2]
	fmt.Fprintf(w, "%d of %d repositories wrongly blocked; findings in the median one: %d\n", wrong, len(counts), median)
	return wrong, median
}

// deservedBlocks maps a repository and a rule, joined by a tab, to the reason.
func deservedBlocks(t testing.TB) map[string]string {
	list, err := os.ReadFile("../../testdata/gate/deserved-blocks.tsv")
	if err != nil {
		t.Fatal(err)
	}
	reasons := map[string]string{}
	for line := range strings.Lines(string(list)) {
		if at := strings.LastIndexByte(line, '\t'); at > 0 {
			reasons[line[:at]] = strings.TrimSpace(line[at:])
		}
	}
	return reasons
}
