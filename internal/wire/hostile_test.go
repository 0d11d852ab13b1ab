package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"unicode"

	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// A replay is a guest that sends fixed bytes once the host has spoken, and then hangs up.
type replay struct {
	io.Reader
	spoken sync.WaitGroup
	speak  func()
}

func connectToReplay(t *testing.T, sends []byte) *Client {
	r := &replay{Reader: bytes.NewReader(sends)}
	r.spoken.Add(1)
	r.speak = sync.OnceFunc(r.spoken.Done)
	client, err := Connect(struct {
		io.Reader
		io.WriteCloser
	}{io.MultiReader(strings.NewReader(greeting), r), r})
	sandboxtest.Must(t, err)
	return client
}

func (r *replay) Read(p []byte) (int, error) {
	r.spoken.Wait()
	return r.Reader.Read(p)
}

func (r *replay) Write(p []byte) (int, error) {
	r.speak()
	return len(p), nil
}

func (*replay) Close() error { return nil }

// askEverything makes each kind of request. All must end, and no error may drive a terminal or fill it.
func askEverything(t *testing.T, client func() *Client) {
	drain := func(r io.ReadCloser, err error) error {
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, r)
		return errors.Join(err, r.Close())
	}
	process, err := client().Exec(Exec{}, nil)
	if err == nil {
		process.Stopped = func() {}
		_, err = process.Wait(io.Discard, io.Discard)
	}
	for _, err := range []error{
		err,
		client().Setup(Setup{}, func(io.Writer) error { return nil }),
		client().PutHome(HomeFile{}),
		drain(client().Download(t.Context(), KindChanges, ""), nil),
		drain(client().GetHome(nil)),
		drain(client().Dial(1)),
	} {
		if err != nil && (len(err.Error()) > 2000 || strings.ContainsFunc(err.Error(), func(r rune) bool { return !unicode.IsPrint(r) })) {
			t.Errorf("the error is not one plain line: %q", err)
		}
	}
}

// FuzzAnswers has a guest say anything on a stream.
func FuzzAnswers(f *testing.F) {
	f.Add([]byte("\x10\x00\x00\x00\x012\x21\x00\x00\x00\x01a\x28\x00\x00\x00\x00\x23\x00\x00\x00\x01\x07"))
	f.Add([]byte("\x10\x00\x00\x00\x02{}\x21\x00\x00\x00\x01a\x10\x00\x00\x00\x00"))
	f.Add([]byte("\x11\x00\x00\x00\x2f" + ErrNoOverlay.Error() + "\x1b[2J\n"))
	f.Add([]byte("\x21\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		client := connectTo(t, func(stream *Stream, _ []byte) error {
			_, err := stream.conn.Write(answer)
			return err
		})
		askEverything(t, func() *Client { return client })
	})
}

// Frames of yamux. The first takes up the host's first stream, and answers Done on it.
const (
	muxDone = "\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x07" + "\x10\x00\x00\x00\x02{}"
	muxOpen = "\x00\x01\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00"
	muxPing = "\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00"
)

// FuzzConnection has a guest say anything below the streams.
func FuzzConnection(f *testing.F) {
	f.Add([]byte(muxDone))
	f.Add([]byte(muxOpen + muxDone + muxPing))
	f.Fuzz(func(t *testing.T, sends []byte) {
		askEverything(t, func() *Client { return connectToReplay(t, sends) })
	})
}

func TestAPingEndsTheConnection(t *testing.T) {
	const pingAsData = "\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x0c" + muxPing
	for sends, ends := range map[string]bool{pingAsData + muxOpen + muxDone: false, pingAsData + muxPing: true} {
		for _, guest := range []io.Reader{strings.NewReader(sends), iotest.OneByteReader(strings.NewReader(sends))} {
			if _, err := io.ReadAll(&noPings{ReadWriteCloser: &replay{Reader: guest}}); (err != nil) != ends {
				t.Errorf("%q: got %v", sends, err)
			}
		}
	}
}

func TestAGuestCannotKeepStreamsWithoutEnd(t *testing.T) {
	client := connectTo(t, func(stream *Stream, _ []byte) error {
		err := stream.SendJSON(KindDone, struct{}{})
		<-t.Context().Done()
		return err
	})
	for range maxStreams {
		sandboxtest.Must(t, client.Track(Track{}))
	}
	sandboxtest.WantError(t, client.Track(Track{}), "too many requests")
}
