package autostart

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// The flags of a shell link (MS-SHLLINK), in the order of the parts that they announce.
const (
	hasIDList = 1 << iota
	hasInfo
	hasName
	hasRelativePath
	hasWorkingDir
	hasArguments
	_
	isUnicode
)

const headerSize = 0x4c

// shortcut returns the program that a Windows shortcut starts, and its arguments.
func shortcut(data []byte) (target, arguments string, ok bool) {
	ok = true
	take := func(n int) []byte {
		if n < 0 || n > len(data) {
			ok, data = false, nil
			return make([]byte, headerSize)
		}
		taken := data[:n]
		data = data[n:]
		return taken
	}
	order := binary.LittleEndian
	flags := order.Uint32(take(headerSize)[0x14:])
	if flags&hasIDList != 0 {
		take(int(order.Uint16(take(2))))
	}
	if flags&hasInfo != 0 {
		// Offsets in this part count from its size, which is taken first.
		if info := take(int(order.Uint32(take(4))) - 4); len(info) >= 16 {
			if start := int(order.Uint32(info[12:])) - 4; start > 0 && start < len(info) {
				target, _, _ = strings.Cut(string(info[start:]), "\x00")
			}
		}
	}
	texts := map[uint32]string{}
	for part := uint32(hasName); part <= hasArguments; part <<= 1 {
		if flags&part != 0 && flags&isUnicode != 0 {
			texts[part] = text.FromUTF16(take(2*int(order.Uint16(take(2)))), order)
		} else if flags&part != 0 {
			texts[part] = string(take(int(order.Uint16(take(2)))))
		}
	}
	return cmp.Or(target, texts[hasRelativePath]), texts[hasArguments], ok
}
