package safefile

import "golang.org/x/sys/unix"

const swap, noReplace = unix.RENAME_EXCHANGE, unix.RENAME_NOREPLACE

func rename(fromFolder int, from string, toFolder int, to string, how uint) error {
	return unix.Renameat2(fromFolder, from, toFolder, to, how)
}
