package advisory

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/download"
	"github.com/doorseal/doorseal/internal/hint"
)

// Origin is where OSV publishes its archives, each as ECOSYSTEM/all.zip.
const Origin = "https://osv-vulnerabilities.storage.googleapis.com"

const maxDownload = 4 << 30

// ToUpdate returns the ecosystems that are named, in any letter case. With no names,
// those are the usual ones and any that this user has.
func ToUpdate(names []string) ([]string, error) {
	known := Known()
	if len(names) == 0 {
		names = []string{"npm", "PyPI", "Go", "crates.io", "VSCode"}
		if index, err := Open(); err == nil { // else the update tells
			defer index.Close()
			for _, e := range index.Ecosystems() {
				if !e.AsOf.IsZero() && slices.Contains(known, e.Name) {
					names = append(names, e.Name)
				}
			}
		}
	}
	var ecosystems []string
	for _, name := range names {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		if i < 0 {
			return nil, hint.With(fmt.Errorf("unknown ecosystem %q", name), "use one of "+strings.Join(known, ", "))
		}
		if !slices.Contains(ecosystems, known[i]) {
			ecosystems = append(ecosystems, known[i])
		}
	}
	return ecosystems, nil
}

// Update downloads the ecosystems' archives from OSV or a mirror of it, and imports them as Import does.
func Update(ctx context.Context, terminal io.Writer, client *http.Client, origin *url.URL, ecosystems []string) (*Change, error) {
	return rebuild(terminal, func(b *build) error {
		for _, ecosystem := range ecosystems {
			address := origin.JoinPath(ecosystem, "all.zip")
			if err := b.importURL(ctx, client, address, ecosystem); err != nil {
				shown := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path} // the rest may be secret
				return fmt.Errorf("cannot update from %s: %w", &shown, err)
			}
		}
		return nil
	})
}

func (b *build) importURL(ctx context.Context, client *http.Client, address *url.URL, ecosystem string) error {
	file, err := os.Create(filepath.Join(b.work, "download"))
	if err != nil {
		return cannotStore(err)
	}
	defer file.Close()
	job := download.Job{To: file, Limit: maxDownload, Terminal: b.progress, Label: "downloading " + ecosystem}
	header, err := job.Get(ctx, client, address.String())
	if err != nil {
		return err
	}
	ecosystems, err := b.readArchive(file, ecosystem)
	if err != nil {
		return err
	}
	if !slices.Contains(ecosystems, ecosystem) {
		return fmt.Errorf("it is not the archive of %s", ecosystem)
	}
	served, _ := http.ParseTime(header.Get("Last-Modified")) // there may be none
	if served.After(time.Now()) {
		served = time.Time{}
	}
	b.replaced[ecosystem] = served
	return nil
}
