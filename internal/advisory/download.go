package advisory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/progress"
)

// Origin is where OSV publishes its archives, each as ECOSYSTEM/all.zip.
const Origin = "https://osv-vulnerabilities.storage.googleapis.com"

const (
	maxDownload = 4 << 30
	maxSilence  = time.Minute
)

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
	served, err := b.download(ctx, client, address, ecosystem, file)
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
	b.replaced[ecosystem] = served
	return nil
}

// download returns the date that the server gives the file, if any.
func (b *build) download(ctx context.Context, client *http.Client, address *url.URL, ecosystem string, to io.Writer) (served time.Time, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("the server sent nothing for %v", maxSilence)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return served, err
	}
	response, err := client.Do(request)
	if err != nil {
		return served, errors.Unwrap(err) // without the address
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return served, fmt.Errorf("the server answered %s", response.Status)
	}
	meter := progress.Start(b.progress, "downloading "+ecosystem, progress.Bytes, response.ContentLength)
	defer meter.Stop()
	n, err := io.Copy(io.MultiWriter(to, meter, postpone{silence}), io.LimitReader(response.Body, maxDownload))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return served, errors.New("the download was cut off")
	case n == maxDownload:
		return served, fmt.Errorf("it is larger than %d GiB", maxDownload>>30)
	}
	if date, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil && date.Before(time.Now()) {
		served = date
	}
	return served, err
}

// postpone winds a timer up again at each write.
type postpone struct{ *time.Timer }

func (p postpone) Write(data []byte) (int, error) {
	p.Reset(maxSilence)
	return len(data), nil
}
