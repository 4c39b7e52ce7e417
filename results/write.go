package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/atomstress/atomstress/internal/sys"
)

// Write writes r as a whole file. It writes nothing if r breaks a rule of the format.
func Write(w io.Writer, r *Result) error {
	var e encoder
	e.header(r.Header)
	e.records(r, nil)
	e.line("end", endRecord{r.Complete})
	if e.err != nil {
		return e.err
	}
	if e.Len() > maxFileBytes {
		return errFileLimit
	}
	_, err := e.WriteTo(w)
	return err
}

// Writer appends to a result file as a sweep goes. The file is readable after
// every call, even one that fails. A file has one Writer at a time, in whatever
// process, and a Writer is not safe for concurrent use.
type Writer struct {
	file    appendFile
	size    int64
	written map[seriesID]int
	unlock  func()
}

// appendFile is the part of [os.File] that a Writer needs.
type appendFile interface {
	io.WriterAt
	io.Closer
	Name() string
	Truncate(size int64) error
	Sync() error
}

// Create starts a result file, and its directory if need be. Unless force is
// set, a file that exists is an error that matches [fs.ErrExist].
func Create(path string, h Header, force bool) (*Writer, error) {
	var e encoder
	if e.header(h); e.err != nil {
		return nil, e.err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	unlock, err := sys.Lock(path, 0)
	if err != nil {
		return nil, err
	}
	flag := os.O_EXCL
	if force {
		flag = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s: %w; choose another --out, or overwrite it with --force", path, fs.ErrExist)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	w := &Writer{file: file, written: map[seriesID]int{}, unlock: unlock}
	if err := w.write(&e); err != nil {
		if !force {
			os.Remove(path) // an empty file would block the next try
		}
		w.release()
		return nil, err
	}
	return w, nil
}

func (w *Writer) release() error {
	err := w.file.Close()
	w.unlock()
	w.unlock = func() {}
	return err
}

// Reopen reads a result file, or the one in a sweep's directory, and returns a
// Writer that adds to it. A torn last line is removed from the file.
func Reopen(path string) (*Writer, *Result, error) {
	file, err := open(path, os.O_RDWR)
	if err != nil {
		return nil, nil, err
	}
	w := &Writer{file: file}
	if w.unlock, err = sys.Lock(file.Name(), 0); err != nil {
		file.Close()
		return nil, nil, err
	}
	r, err := w.resume(file)
	if err != nil {
		w.release()
		return nil, nil, err
	}
	return w, r, nil
}

func (w *Writer) resume(file *os.File) (*Result, error) {
	content, err := sys.ReadText(file, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	stored, err := io.ReadAll(io.NewSectionReader(file, 0, maxFileBytes))
	if err != nil {
		return nil, err
	}
	mark, plain := bytes.CutSuffix(stored, content)
	if !plain {
		return nil, fmt.Errorf("%s is compressed or in UTF-16; gunzip it, or save it as UTF-8, before adding to it", file.Name())
	}
	d, err := scan(bytes.NewReader(content), file.Name())
	if err != nil {
		return nil, err
	}
	w.size, w.written = int64(len(mark))+d.sound, d.lines
	if d.torn != "" {
		if err := file.Truncate(w.size); err != nil {
			return nil, err
		}
	}
	var e encoder
	if stored[w.size-1] != '\n' {
		e.WriteByte('\n')
	}
	return &d.result, w.write(&e)
}

// Append adds part's series, profiles, placements and warnings in one write.
// If that fails, as on a full disk, the file is left as it was.
func (w *Writer) Append(part *Result) error {
	var e encoder
	added := e.records(part, w.written)
	if err := w.write(&e); err != nil {
		return err
	}
	maps.Copy(w.written, added)
	return nil
}

// Close writes the end record, flushes the file to disk and closes it.
func (w *Writer) Close(complete bool) error {
	var e encoder
	e.line("end", endRecord{complete})
	return errors.Join(w.write(&e), w.file.Sync(), w.release())
}

func (w *Writer) write(e *encoder) error {
	if e.err != nil {
		return fmt.Errorf("%s: %w", w.file.Name(), e.err)
	}
	if w.size+int64(e.Len()) > maxFileBytes {
		return fmt.Errorf("%s would be %w", w.file.Name(), errFileLimit)
	}
	if _, err := w.file.WriteAt(e.Bytes(), w.size); err != nil {
		return errors.Join(err, w.file.Truncate(w.size))
	}
	w.size += int64(e.Len())
	return nil
}

// encoder gathers lines, and keeps the first error.
type encoder struct {
	bytes.Buffer
	err error
}

func (e *encoder) header(h Header) {
	h.Format = Format
	e.line("header", h)
}

// records encodes all of r but its ends, and returns the series in it. It
// refuses what the reader would, so that no file is written only to be unreadable.
func (e *encoder) records(r *Result, written map[seriesID]int) map[seriesID]int {
	added := make(map[seriesID]int, len(r.Series))
	for _, s := range r.Series {
		id := s.id()
		err := s.check()
		if written[id] != 0 || added[id] != 0 {
			err = errors.New("the result already has it")
		}
		if err != nil && e.err == nil {
			e.err = fmt.Errorf("cannot record %v: %w", id, err)
		}
		added[id] = 1
		if s.Params == nil {
			s.Params = map[string]string{}
		}
		e.line("series", s)
	}
	for _, p := range r.Profiles {
		e.line("profile", p)
	}
	for _, p := range r.Placements {
		e.line("placement", p)
	}
	for _, w := range r.Warnings {
		e.line("warning", w)
	}
	return added
}

// line encodes a struct that has at least one field, with its kind first.
func (e *encoder) line(kind string, record any) {
	if e.err != nil {
		return
	}
	object, err := json.Marshal(record)
	if err != nil {
		e.err = fmt.Errorf("cannot encode a %s record: %w", kind, err)
		return
	}
	if n, _ := fmt.Fprintf(e, "{\"kind\":%q,%s\n", kind, object[1:]); n > maxLineBytes {
		e.err = fmt.Errorf("a %s record is %w", kind, errLineLimit)
	}
}
