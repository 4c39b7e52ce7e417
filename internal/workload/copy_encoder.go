package workload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

const (
	// streamHeader is the signature, the flags and the length of the extension.
	streamHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	streamTrailer = "\xff\xff"
)

// CopyEncoder writes a table of ten integer columns in PostgreSQL's binary COPY format,
// as its server does. It holds all the memory that it uses, and must not be copied.
type CopyEncoder struct {
	encodeRow func(*CopyEncoder)
	width     int
	rows      uint64

	row             copyBuffer
	perRow, perCopy memoryContext

	out     io.Writer
	err     error
	flushed uint64
	pending []byte

	perRowBlock  [copyColumns * (chunkHeader + defaultCapacity)]byte
	perCopyBlock [chunkHeader + defaultCapacity]byte
	pendingBlock [4096]byte
}

// InitCopy readies a zero CopyEncoder to write a stream to out.
func InitCopy[V CopyVariant, C CopyColumn](e *CopyEncoder, out io.Writer) {
	var column C
	e.encodeRow, e.width, e.out = encodeRow[V, C], len(column), out
	e.perRow.block, e.perCopy.block = e.perRowBlock[:], e.perCopyBlock[:]
	e.row.init(&e.perCopy, defaultCapacity)
	e.pending = append(e.pendingBlock[:0], streamHeader...)
}

// Run writes n rows.
func (e *CopyEncoder) Run(n int) {
	for range n {
		e.encodeRow(e)
		if len(e.pending)+e.row.length > cap(e.pending) {
			e.flush()
		}
		e.pending = append(e.pending, e.row.data[:e.row.length]...)
		e.rows++
	}
}

func (e *CopyEncoder) flush() {
	if e.err == nil {
		_, e.err = e.out.Write(e.pending)
	}
	e.flushed += uint64(len(e.pending))
	e.pending = e.pending[:0]
}

// Close ends the stream and returns the first error in writing it.
func (e *CopyEncoder) Close() error {
	e.flush()
	e.pending = append(e.pending, streamTrailer...)
	e.flush()
	return e.err
}

// Check returns the number of rows in an open stream, and an error if the
// stream has the wrong length or the bytes not yet flushed are wrong.
func (e *CopyEncoder) Check() (uint64, error) {
	rowSize := 2 + copyColumns*(4+e.width)
	length := e.flushed + uint64(len(e.pending))
	if want := uint64(len(streamHeader)) + e.rows*uint64(rowSize); length != want {
		return e.rows, fmt.Errorf("a stream of %d rows has %d bytes, not %d", e.rows, length, want)
	}
	want := make([]byte, 0, len(e.pending))
	if e.flushed == 0 {
		want = append(want, streamHeader...)
	}
	first := e.rows - uint64(len(e.pending)/rowSize)
	for row := first; row < e.rows; row++ {
		want = appendPlainly(want, row, e.width)
	}
	if !bytes.Equal(e.pending, want) {
		return e.rows, fmt.Errorf("the stream holds wrong bytes at or after row %d", first)
	}
	return e.rows, nil
}

// appendPlainly is the reference: it shares no encoding with the variants.
func appendPlainly(stream []byte, row uint64, width int) []byte {
	stream = binary.BigEndian.AppendUint16(stream, copyColumns)
	for column := range copyColumns {
		stream = binary.BigEndian.AppendUint32(stream, uint32(width))
		if value := cellValue(row, column); width == len(Int4Column{}) {
			stream = binary.BigEndian.AppendUint32(stream, uint32(value))
		} else {
			stream = binary.BigEndian.AppendUint64(stream, value)
		}
	}
	return stream
}
