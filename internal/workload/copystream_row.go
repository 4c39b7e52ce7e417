package workload

import "encoding/binary"

// The variants are cumulative. Each is a type whose length the compiler knows,
// so that its instantiation holds no trace of the others.
type (
	// OutOfLine calls a function for every append, and that calls another to
	// test the capacity.
	OutOfLine [0]byte
	// InlineCheck appends inline, and calls only to grow.
	InlineCheck [1]byte
	// ExactSize also gives each field a buffer of just the size that it needs.
	ExactSize [2]byte
	// NoTerminator also leaves out the row buffer's trailing zero.
	NoTerminator [3]byte
)

// CopyVariant is a way to append.
type CopyVariant interface {
	OutOfLine | InlineCheck | ExactSize | NoTerminator
}

// Int4 and Int8 are the column types. Their length is their size in the stream.
type (
	Int4 [4]byte
	Int8 [8]byte
)

// Column is a column type.
type Column interface{ Int4 | Int8 }

const (
	columns = 10
	// datumHeader is the length word of a PostgreSQL variable-length value.
	datumHeader = 4
)

// send is a type's send function: it returns the value as a header and
// big-endian bytes, in memory that lasts until the end of the row.
//
//go:noinline
func send[V CopyVariant, C Column](c *memoryContext, value uint64) []byte {
	var (
		variant V
		column  C
		field   buffer
		header  [datumHeader]byte
		encoded [8]byte
	)
	if len(variant) >= len(ExactSize{}) {
		field.init(c, datumHeader+len(column)+1)
	} else {
		field.init(c, defaultCapacity)
	}
	binary.BigEndian.PutUint64(encoded[:], value)
	payload := encoded[8-len(column):]
	if len(variant) == len(OutOfLine{}) {
		field.append(header[:])
		field.append(payload)
	} else {
		field.reserve(len(header))
		field.put(header[:])
		field.terminate()
		field.reserve(len(payload))
		field.put(payload)
		field.terminate()
	}
	binary.NativeEndian.PutUint32(field.data, uint32(field.length))
	return field.data
}

// encodeRow fills e.row with the next row. The appends are spelled out because
// a shared helper would be a call, which is what the variants differ in.
func encodeRow[V CopyVariant, C Column](e *Encoder) {
	var (
		variant V
		count   [2]byte
		size    [4]byte
	)
	outOfLine, terminated := len(variant) == len(OutOfLine{}), len(variant) != len(NoTerminator{})
	row := &e.row
	row.length = 0
	e.perRow.reset()

	binary.BigEndian.PutUint16(count[:], columns)
	if outOfLine {
		row.append(count[:])
	} else {
		row.reserve(len(count))
		row.put(count[:])
		if terminated {
			row.terminate()
		}
	}
	for column := range columns {
		datum := send[V, C](&e.perRow, Value(e.rows, column))
		payload := datum[datumHeader:binary.NativeEndian.Uint32(datum)]
		binary.BigEndian.PutUint32(size[:], uint32(len(payload)))
		if outOfLine {
			row.append(size[:])
			row.append(payload)
			continue
		}
		row.reserve(len(size))
		row.put(size[:])
		if terminated {
			row.terminate()
		}
		row.reserve(len(payload))
		row.put(payload)
		if terminated {
			row.terminate()
		}
	}
}

// Value returns what the table holds in a cell; an int4 is the low half. It is
// one multiplication, so that reading the table is no part of the measurement.
func Value(row uint64, column int) uint64 {
	return (row*columns + uint64(column) + 1) * 0x9E3779B97F4A7C15
}
