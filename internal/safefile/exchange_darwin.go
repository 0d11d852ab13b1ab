package safefile

import "golang.org/x/sys/unix"

const swap, noReplace = unix.RENAME_SWAP, unix.RENAME_EXCL

func rename(fromFolder int, from string, toFolder int, to string, how uint32) error {
	return unix.RenameatxNp(fromFolder, from, toFolder, to, how)
}
