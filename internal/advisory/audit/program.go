package audit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/doorseal/doorseal/internal/hint"
)

const programName = "doorseal-osv"

// Program finds doorseal-osv beside doorseal, or else on the PATH, but never in one of the suspect folders.
func Program(suspects []string) (string, error) {
	folders := filepath.SplitList(os.Getenv("PATH"))
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			folders = slices.Insert(folders, 0, filepath.Dir(self))
		}
	}
	missing := errors.New("--vulns needs the program " + programName + ", which is neither beside doorseal nor on the PATH")
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		found, err := exec.LookPath(filepath.Join(folder, programName))
		if err != nil {
			continue
		}
		program, err := filepath.EvalSymlinks(found)
		if err != nil {
			continue
		}
		if !slices.ContainsFunc(suspects, func(suspect string) bool { return holds(suspect, found) || holds(suspect, program) }) {
			return program, nil
		}
		missing = fmt.Errorf("--vulns does not run %s, which is inside the scanned folder", found)
	}
	return "", hint.With(missing, `install it with "go install ./cmd/doorseal-osv" in doorseal's source`)
}

// holds compares files and not names, which links and letter case can change.
func holds(folder, path string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return false
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it has just been found
	for _, dir := range []string{filepath.Dir(path), parent} {
		for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
				return true
			}
		}
	}
	return false
}
