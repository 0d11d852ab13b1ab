package parts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/progress"
)

const (
	// maxSize bounds an archive, and what is unpacked from it.
	maxSize = 1 << 30
	// timeout is how long a server may send nothing.
	timeout = time.Minute
)

// fetch fills archive from the first place that has the right bytes.
func (p Part) fetch(ctx context.Context, archive *os.File, shown io.Writer) error {
	var failures []string
	for _, from := range p.From {
		err := p.fetchFrom(ctx, from, archive, shown)
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if address, parseErr := url.Parse(from); parseErr == nil && address.User != nil {
			from = address.Redacted()
		}
		failures = append(failures, fmt.Sprintf("%s: %v", from, err))
	}
	return hint.With(errors.New(strings.Join(failures, "; ")),
		fmt.Sprintf("--%[1]s-from takes another URL or a file, and --%[1]s-sha256 the checksum that its publisher gives", p.Name))
}

func (p Part) fetchFrom(ctx context.Context, from string, archive *os.File, shown io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("nothing came for %v", timeout)) })
	defer stalled.Stop()
	body, size, err := open(ctx, from)
	if err != nil {
		return err
	}
	defer body.Close()
	meter := progress.Start(shown, "fetching "+p.Name, progress.Bytes, size)
	defer meter.Stop()
	digest := sha256.New()
	size, err = io.Copy(io.MultiWriter(io.NewOffsetWriter(archive, 0), digest, meter), io.LimitReader(readerFunc(func(b []byte) (int, error) {
		stalled.Reset(timeout)
		return read(ctx, body, b)
	}), maxSize+1))
	switch got := hex.EncodeToString(digest.Sum(nil)); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the download was cut off")
	case err != nil:
		return err
	case size > maxSize:
		return fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	case got != p.SHA256:
		return fmt.Errorf("its SHA-256 is %s, and must be %s", got, p.SHA256)
	}
	return archive.Truncate(size) // an earlier try may have been longer
}

// open returns what is at a URL or in a file, and its size if that is known.
func open(ctx context.Context, from string) (io.ReadCloser, int64, error) {
	if !strings.Contains(from, "://") {
		info, err := os.Stat(from)
		if err != nil {
			return nil, 0, errors.Unwrap(err)
		}
		if !info.Mode().IsRegular() {
			return nil, 0, errors.New("not a regular file")
		}
		file, err := os.Open(from)
		return file, info.Size(), err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return nil, 0, errors.New("not a valid URL")
	}
	request.Header.Set("Accept-Encoding", "identity") // or a .tgz that is served as gzip would be unpacked on the way
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, 0, errors.Unwrap(err) // less the URL
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, 0, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	return response.Body, response.ContentLength, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// read is r.Read until ctx ends.
func read(ctx context.Context, r io.Reader, p []byte) (int, error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	return r.Read(p)
}
