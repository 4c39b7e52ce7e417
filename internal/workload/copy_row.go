package workload

import "encoding/binary"

// The variants are cumulative. Each is a type whose length the compiler knows,
// so that its instantiation holds no trace of the others.
type (
	// AppendOutOfLine calls a function for every append, and that calls another to
	// test the capacity.
	AppendOutOfLine [0]byte
	// AppendInlineCheck appends inline, and calls only to grow.
	AppendInlineCheck [1]byte
	// AppendExactSize also gives each field a buffer of just the size that it needs.
	AppendExactSize [2]byte
	// AppendNoTerminator also leaves out the row buffer's trailing zero.
	AppendNoTerminator [3]byte
)

// CopyVariant is PostgreSQL's way to append, or one of those proposed to make it cheaper.
type CopyVariant interface {
	AppendOutOfLine | AppendInlineCheck | AppendExactSize | AppendNoTerminator
}

// Int4Column and Int8Column are the column types. Their length is their size in the stream.
type (
	Int4Column [4]byte
	Int8Column [8]byte
)

// CopyColumn is a column type.
type CopyColumn interface{ Int4Column | Int8Column }

const (
	copyColumns = 10
	// datumHeader is the length word of a PostgreSQL variable-length value.
	datumHeader = 4
)

// send is a type's send function: it returns the value as a header and
// big-endian bytes, in memory that lasts until the end of the row.
//
//go:noinline
func send[V CopyVariant, C CopyColumn](c *memoryContext, value uint64) []byte {
	var (
		variant V
		column  C
		field   copyBuffer
		header  [datumHeader]byte
		encoded [8]byte
	)
	if len(variant) >= len(AppendExactSize{}) {
		field.init(c, datumHeader+len(column)+1)
	} else {
		field.init(c, defaultCapacity)
	}
	binary.BigEndian.PutUint64(encoded[:], value)
	payload := encoded[8-len(column):]
	if len(variant) == len(AppendOutOfLine{}) {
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
func encodeRow[V CopyVariant, C CopyColumn](e *CopyEncoder) {
	var (
		variant V
		count   [2]byte
		size    [4]byte
	)
	outOfLine, terminated := len(variant) == len(AppendOutOfLine{}), len(variant) != len(AppendNoTerminator{})
	row := &e.row
	row.length = 0
	e.perRow.reset()

	binary.BigEndian.PutUint16(count[:], copyColumns)
	if outOfLine {
		row.append(count[:])
	} else {
		row.reserve(len(count))
		row.put(count[:])
		if terminated {
			row.terminate()
		}
	}
	for column := range copyColumns {
		datum := send[V, C](&e.perRow, cellValue(e.rows, column))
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

// cellValue returns what the table holds in a cell; an int4 is the low half. It is
// one multiplication, so that reading the table is no part of the measurement.
func cellValue(row uint64, column int) uint64 {
	return (row*copyColumns + uint64(column) + 1) * 0x9E3779B97F4A7C15
}
