package agent

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/wire"
)

// What is kept for one agent in one project. The oldest files go first.
const maxHistorySize, maxHistoryFiles = wire.MaxHomeFile, 5000

var errTooLarge = fmt.Errorf("is larger than %d MiB", maxHistorySize>>20)

func pack(archive io.Writer, files []wire.HomeFile) error {
	out := tar.NewWriter(archive)
	for _, file := range files {
		header := &tar.Header{Name: file.Name, Size: int64(len(file.Data)), Mode: 0o600, ModTime: file.Modified, Format: tar.FormatPAX}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := out.Write(file.Data); err != nil {
			return err
		}
	}
	return out.Close()
}

// unpack takes only regular files that match a pattern, so that no config comes along. With an error, it returns
// those that came whole.
func unpack(archive io.Reader, patterns []string) (files []wire.HomeFile, err error) {
	const limit, maxName = 3 * maxHistorySize, 255
	reader, size, now := tar.NewReader(io.LimitReader(archive, limit)), int64(0), time.Now()
	for {
		header, failed := reader.Next()
		if errors.Is(failed, io.EOF) {
			return files, err
		}
		if failed != nil {
			return files, failed
		}
		// A sparse file is larger than the archive that holds it.
		if size += min(header.Size, limit+1); size > limit {
			return files, fmt.Errorf("the history %w", errTooLarge)
		}
		name := header.Name
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
		if header.Typeflag != tar.TypeReg || !fs.ValidPath(name) || !slices.ContainsFunc(patterns, matches) ||
			slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > maxName }) {
			continue
		}
		if header.Size > maxHistorySize {
			err = fmt.Errorf("~/%s %w", name, errTooLarge)
			continue
		}
		file := wire.HomeFile{Name: name, Data: make([]byte, header.Size), Modified: header.ModTime}
		if _, failed := io.ReadFull(reader, file.Data); failed != nil {
			return files, failed
		}
		if file.Modified.After(now) { // it would win over all that comes later
			file.Modified = now
		}
		files = append(files, file)
	}
}

// combine returns the files of both lists. Where both have a name, choose decides.
func combine(first, second []wire.HomeFile, choose func(a, b wire.HomeFile) wire.HomeFile) []wire.HomeFile {
	byName := map[string]wire.HomeFile{}
	for _, file := range slices.Concat(first, second) {
		if other, ok := byName[file.Name]; ok {
			file = choose(other, file)
		}
		byName[file.Name] = file
	}
	return slices.Collect(maps.Values(byName))
}

// merge joins two versions of a file. Two runs may each have added lines to a log, and then it gets them all.
func merge(older, newer wire.HomeFile) wire.HomeFile {
	if older.Modified.After(newer.Modified) {
		older, newer = newer, older
	}
	if path.Ext(newer.Name) != ".jsonl" || bytes.HasPrefix(newer.Data, older.Data) {
		return newer
	}
	if bytes.HasPrefix(older.Data, newer.Data) {
		newer.Data = older.Data
		return newer
	}
	// A last line that has no end was still being written.
	joined := slices.Clone(older.Data[:bytes.LastIndexByte(older.Data, '\n')+1])
	have := map[string]int{}
	for line := range bytes.Lines(joined) {
		have[string(line)]++
	}
	for line := range bytes.Lines(newer.Data) {
		if have[string(line)] > 0 {
			have[string(line)]--
		} else {
			joined = append(joined, line...)
		}
	}
	if len(joined) <= maxHistorySize {
		newer.Data = joined
	}
	return newer
}

// trim returns the newest files that fit the limits, newest first.
func trim(files []wire.HomeFile) (kept []wire.HomeFile) {
	slices.SortFunc(files, func(a, b wire.HomeFile) int { return b.Modified.Compare(a.Modified) })
	size := 0
	for _, file := range files {
		if len(kept) < maxHistoryFiles && size+len(file.Data) <= maxHistorySize {
			kept, size = append(kept, file), size+len(file.Data)
		}
	}
	return kept
}
