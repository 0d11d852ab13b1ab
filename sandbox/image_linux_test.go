package sandbox

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/doorseal/doorseal/internal/backend"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
	"github.com/doorseal/doorseal/sandbox/internal/image"
)

// shellImage has the host's shell in one layer, and a layer for each list of entries. A file holds its own name.
func shellImage(t *testing.T, layers ...[]tar.Header) v1.Image {
	c, err := openCache()
	sandboxtest.Must(t, err)
	tree := image.NewTree(nil, "")
	sandboxtest.Must(t, tree.AddProgram("/bin/sh"))
	shell, err := tree.Folder(t.Context(), c)
	sandboxtest.Must(t, err)
	defer shell.Close()
	img, err := mutate.Config(empty.Image, v1.Config{Env: []string{"PATH=/bin", "FROM=the image", "HOME=/root"}})
	sandboxtest.Must(t, err)
	for i, headers := range append([][]tar.Header{nil}, layers...) {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		if i == 0 {
			sandboxtest.Must(t, archive.AddFS(os.DirFS(shell.Name())))
		}
		for _, header := range headers {
			if header.Linkname == "" {
				header.Size = int64(len(header.Name))
			}
			sandboxtest.Must(t, archive.WriteHeader(&header))
			_, err := io.WriteString(archive, header.Name[:header.Size])
			sandboxtest.Must(t, err)
		}
		sandboxtest.Must(t, archive.Close())
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil })
		sandboxtest.Must(t, err)
		img, err = mutate.AppendLayers(img, layer)
		sandboxtest.Must(t, err)
	}
	return img
}

func saveLayout(t *testing.T, img v1.Image) string {
	dir, err := layout.Write(t.TempDir(), empty.Index)
	sandboxtest.Must(t, err)
	sandboxtest.Must(t, dir.AppendImage(img))
	return string(dir)
}

func TestAContainerImage(t *testing.T) {
	onEveryTier(t, func(t *testing.T, config spec) {
		img := shellImage(t,
			[]tar.Header{{Name: "data/kept", Mode: 0o4700}, {Name: "data/gone"}, {Name: "data/twin", Typeflag: tar.TypeLink, Linkname: "data/kept"}},
			[]tar.Header{{Name: "data/.wh.gone"}})
		check := func(source string) {
			config.Image = source
			box, err := startIn(t, sandboxtest.Folder(t, nil), config)
			sandboxtest.Must(t, err)
			defer box.Close()
			out, _ := sh(t, box, `read -r twin </data/twin; echo $FROM $HOME /data/* $twin; command -v git; test -u /data/kept && echo setuid`)
			if out != "the image /home/sandbox /data/kept /data/twin data/kept" {
				t.Errorf("from %s: %s", source, out)
			}
		}
		check(saveLayout(t, img))
		if config.Tier != backend.Container {
			return // where an image comes from is the same for every tier
		}

		server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		defer server.Close()
		tag, err := name.NewTag(server.Listener.Addr().String() + "/shell:1")
		sandboxtest.Must(t, err)
		saved := filepath.Join(t.TempDir(), "shell.tar")
		sandboxtest.Must(t, tarball.WriteToFile(saved, tag, img))
		check(saved)
		sandboxtest.Must(t, remote.Write(tag, img))
		check(tag.String())
		server.Close()
		digest, err := img.Digest()
		sandboxtest.Must(t, err)
		check(tag.Digest(digest.String()).String()) // from the cache

		config.Image = saveLayout(t, shellImage(t, []tar.Header{{Name: "link/file"}, {Name: "link", Typeflag: tar.TypeSymlink, Linkname: "data"}}))
		_, err = startIn(t, sandboxtest.Folder(t, nil), config)
		sandboxtest.WantError(t, err, "inside what is not a folder")
	})
}
