package state

// A Stamp differs after any write to a file, since no program can set the change time. Times are in nanoseconds.
type Stamp struct {
	Length, Modified, Changed int64
	Device, Inode             uint64
}
