//go:build linux

package microvm

import (
	"compress/gzip"
	"debug/elf"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/doorseal/doorseal/sandbox/internal/parts"
)

// Firecracker is its makers' release, with the jailer.
func Firecracker() parts.Part {
	return parts.Part{
		Name:   "firecracker",
		From:   []string{"https://github.com/firecracker-microvm/firecracker/releases/download/v1.16.1/firecracker-v1.16.1-x86_64.tgz"},
		SHA256: "382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6",
		Unpack: unpackRelease,
	}
}

func unpackRelease(archive io.Reader, dir string) error {
	programs := []string{"firecracker", "jailer"}
	members, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("it is not a .tgz: %w", err)
	}
	if err := parts.Untar(members, dir, 0o755, func(member string) string {
		for _, program := range programs {
			if found, _ := path.Match("release-v*-x86_64/"+program+"-v*-x86_64", member); found {
				return program
			}
		}
		return ""
	}); err != nil {
		return err
	}
	for _, program := range programs {
		file, err := elf.Open(filepath.Join(dir, program))
		if err != nil {
			return fmt.Errorf("it holds no program release-vVERSION-x86_64/%s-vVERSION-x86_64", program)
		}
		_ = file.Close() // it was only read
	}
	return nil
}
