package git

import (
	"fmt"
	"path/filepath"
	"strings"
)

func (r *Repo) usesReftable() bool { return exists(r.commonDir, "reftable") }

// readReftables returns the refs of a repository that keeps them in a stack of
// tables, of which the later ones overrule the earlier.
func (r *Repo) readReftables() (map[string]string, error) {
	refs := map[string]string{}
	dirs := []string{r.commonDir}
	if r.gitDir != r.commonDir {
		dirs = append(dirs, r.gitDir) // a linked worktree has its own HEAD
	}
	for _, dir := range dirs {
		list, err := readFile(filepath.Join(dir, "reftable", "tables.list"))
		for name := range strings.FieldsSeq(string(list)) {
			var table []byte
			if table, err = readFile(filepath.Join(dir, "reftable", filepath.Base(name))); err == nil {
				err = readReftable(table, r.objects().hash.Size(), refs)
			}
			if err != nil {
				break
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read git's reftable: %w", err)
		}
	}
	return refs, nil
}

// readReftable reads the blocks of refs, which come first in a table.
func readReftable(table []byte, idSize int, refs map[string]string) error {
	header := &cursor{data: table}
	if string(header.take(4)) != "REFT" {
		return errDamaged
	}
	version := header.number(1)
	if version != 1 && version != 2 {
		return fmt.Errorf("it has version %d, which doorseal does not know", version)
	}
	// The first block's length counts the table's header too.
	for start, at := 0, 20+4*version; at < len(table) && table[at] == 'r'; start = at {
		end := start + (&cursor{data: table[at+1:]}).number(3)
		if end < at+6 || end > len(table) {
			return errDamaged
		}
		restarts := (&cursor{data: table[end-2:]}).number(2)
		block := &cursor{data: table[at+4 : end-2]}
		records := &cursor{data: block.take(len(block.data) - 3*restarts)}
		if readRefRecords(records, idSize, refs); block.short || records.short {
			return errDamaged
		}
		for at = end; at < len(table) && table[at] == 0; { // padding
			at++
		}
	}
	return nil
}

func readRefRecords(c *cursor, idSize int, refs map[string]string) {
	const deleted, plain, peeled, link, longestName = 0, 1, 2, 3, 1 << 15
	for name, room := "", maxNameGrowth*len(c.data); c.more(); {
		kept, lengthAndKind := c.distance(), c.distance()
		if room -= kept; kept > min(len(name), longestName) || room < 0 {
			c.take(-1)
			return
		}
		name = name[:kept] + string(c.take(lengthAndKind>>3))
		c.distance() // when it was written
		switch lengthAndKind & 7 {
		case deleted:
			delete(refs, name)
		case plain:
			refs[name] = id(c.take(idSize)).String()
		case peeled:
			refs[name] = id(c.take(idSize)).String()
			c.take(idSize)
		case link:
			refs[name] = symbolic + string(c.take(c.distance()))
		default:
			c.take(-1)
		}
	}
}
