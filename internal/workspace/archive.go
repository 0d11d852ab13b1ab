package workspace

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
)

// WriteLayer writes what differs from the base as a tar archive, each folder before what it holds.
// As in an overlay, a character device stands for what is gone.
func (s *Snapshot) WriteLayer(w io.Writer) error { return s.writeOver(w, s.baseTop) }

// WriteAll is WriteLayer for a guest that has no base.
func (s *Snapshot) WriteAll(w io.Writer) error { return s.writeOver(w, nil) }

func (s *Snapshot) writeOver(w io.Writer, base *entry) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	a := &archiver{files: s.FS, out: tar.NewWriter(buffered), buffer: make([]byte, 32<<10)}
	if err := a.addFolder(s.top, base); err != nil {
		return err
	}
	return errors.Join(a.out.Close(), buffered.Flush())
}

type archiver struct {
	files  fs.FS
	out    *tar.Writer
	buffer []byte
	// waiting are the folders that are only written if something in them is.
	waiting []*tar.Header
}

func header(kind byte, path string, e *entry) *tar.Header {
	// No other format keeps the fraction of a time.
	return &tar.Header{Typeflag: kind, Name: path, Mode: int64(e.mode.Perm()), ModTime: e.ModTime(), Format: tar.FormatPAX}
}

func (a *archiver) add(headers ...*tar.Header) error {
	for _, h := range append(a.waiting, headers...) {
		if err := a.out.WriteHeader(h); err != nil {
			return err
		}
	}
	a.waiting = nil
	return nil
}

// addFolder adds what differs from old, which may be nil or no folder.
func (a *archiver) addFolder(folder, old *entry) (err error) {
	if folder.path != "." {
		a.waiting = append(a.waiting, header(tar.TypeDir, folder.path, folder))
		if old == nil || old.mode != folder.mode || old.Modified != folder.Modified {
			err = a.add()
		}
	}
	for _, e := range folder.entries {
		switch {
		case err != nil:
			return err
		case e.IsDir():
			err = a.addFolder(e, old.child(e.name))
		case e.place == inLayer || old == nil:
			err = a.addFile(folder.pathOf(e.name), e)
		}
	}
	if old != nil {
		for _, e := range old.entries {
			if err == nil && folder.child(e.name) == nil {
				err = a.add(header(tar.TypeChar, folder.pathOf(e.name), e))
			}
		}
	}
	a.waiting = a.waiting[:max(0, len(a.waiting)-1)]
	return err
}

func (a *archiver) addFile(path string, e *entry) (err error) {
	if e.Type() == fs.ModeSymlink {
		link := header(tar.TypeSymlink, path, e)
		if link.Linkname, err = fs.ReadLink(a.files, path); err != nil {
			return err
		}
		return a.add(link)
	}
	content, err := a.files.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	file := header(tar.TypeReg, path, e)
	file.Size = e.Length
	if err := a.add(file); err != nil {
		return err
	}
	_, err = io.CopyBuffer(a.out, io.LimitReader(content, e.Length), a.buffer)
	return err
}
