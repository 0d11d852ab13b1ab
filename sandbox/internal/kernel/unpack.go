//go:build linux

package kernel

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// Offsets in a bzImage, from the x86 boot protocol.
const (
	setupSectorsAt  = 0x1f1
	magicAt         = 0x202
	versionAt       = 0x20e
	payloadOffsetAt = 0x248
	payloadLengthAt = 0x24c
	headerEnd       = 0x250
	sector          = 512
)

const gzipMagic = "\x1f\x8b"

func isBzImage(data []byte) bool {
	return len(data) >= headerEnd && string(data[magicAt:magicAt+4]) == "HdrS"
}

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

func readRelease(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A bzImage's version string lies within reach of a 16-bit offset.
	data, err := io.ReadAll(io.LimitReader(file, 1<<17))
	if err != nil {
		return "", err
	}
	var version []byte
	switch {
	case isBzImage(data):
		version = data[min(len(data), sector+int(binary.LittleEndian.Uint16(data[versionAt:]))):]
	case isELF(data):
		if data, err = os.ReadFile(path); err != nil {
			return "", err
		}
		// The banner starts with a digit, unlike the format strings that share its prefix.
		for found := true; found && !startsWithDigit(version); {
			_, version, found = bytes.Cut(data, []byte("Linux version "))
			data = version
		}
	}
	release, _, found := bytes.Cut(version, []byte(" "))
	if !found || !startsWithDigit(release) {
		return "", fmt.Errorf("%s is not an x86 Linux kernel (bzImage or vmlinux)", path)
	}
	return string(release), nil
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && '0' <= text[0] && text[0] <= '9' }

// WriteELF writes the kernel as an uncompressed ELF file: the only form that Firecracker boots,
// and the one that spares the guest from unpacking itself on every start.
func (k *Kernel) WriteELF(w io.Writer) error {
	data, err := os.ReadFile(k.Path)
	if err != nil {
		return err
	}
	if isBzImage(data) {
		if data, err = unpackBzImage(data); err != nil {
			return fmt.Errorf("unpacking %s: %w", k.Path, err)
		}
	}
	_, err = w.Write(data)
	return err
}

func unpackBzImage(image []byte) ([]byte, error) {
	start := (int64(image[setupSectorsAt])+1)*sector + int64(binary.LittleEndian.Uint32(image[payloadOffsetAt:]))
	end := start + int64(binary.LittleEndian.Uint32(image[payloadLengthAt:]))
	if end > int64(len(image)) || end-start < 4 {
		return nil, errors.New("the file is cut short")
	}
	payload := image[start:end]
	// The kernel's build appends the unpacked size, which only in gzip is part of the format.
	if !bytes.HasPrefix(payload, []byte(gzipMagic)) {
		payload = payload[:len(payload)-4]
	}
	return decompress(payload)
}

// decompress returns the ELF file in data.
func decompress(data []byte) ([]byte, error) {
	is := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	var reader io.Reader = bytes.NewReader(data)
	var err error
	switch {
	case isELF(data):
		return data, nil
	case is(gzipMagic):
		reader, err = gzip.NewReader(reader)
	case is("\xfd7zXZ\x00"):
		reader, err = xz.NewReader(reader, 0) // this library has the x86 filter that kernels use
	case is("\x28\xb5\x2f\xfd"):
		reader, err = zstd.NewReader(reader, zstd.WithDecoderConcurrency(1))
	case is("\x02\x21\x4c\x18"):
		reader = lz4.NewReader(reader)
	default:
		err = errors.New("not compressed with gzip, xz, zstd or lz4")
	}
	if err != nil {
		return nil, err
	}
	if data, err = io.ReadAll(reader); err == nil && !isELF(data) {
		err = errors.New("it holds no ELF file")
	}
	return data, err
}

// HasPVH reports whether an ELF kernel has the entry point that QEMU needs to boot it directly.
func HasPVH(vmlinux io.ReaderAt) bool {
	file, err := elf.NewFile(vmlinux)
	if err != nil {
		return false
	}
	for _, segment := range file.Progs {
		if segment.Type != elf.PT_NOTE {
			continue
		}
		// The note's type, XEN_ELFNOTE_PHYS32_ENTRY, comes just before its owner's name.
		if notes, err := io.ReadAll(segment.Open()); err == nil && bytes.Contains(notes, []byte("\x12\x00\x00\x00Xen\x00")) {
			return true
		}
	}
	return false
}
