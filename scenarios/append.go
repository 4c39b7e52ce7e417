package scenarios

import (
	"io"

	"github.com/atomstress/atomstress/internal/workload"
)

var appendInt8 = switchParam("type", "the type of the columns", "int4", "int8")

func init() {
	register(Scenario{
		Name:    "append",
		Purpose: "Write rows of ten integers as a binary COPY stream",
		Blind:   "wrong bytes that left the 4 KB output buffer before the slice ended",
		Unit:    "rows",
		Params:  []Param{appendInt8.Param},
		Variants: []Variant{
			appendVariant[workload.AppendOutOfLine]("out-of-line", "(a) a call to append, and another to test the capacity"),
			appendVariant[workload.AppendInlineCheck]("inline-check", "(b) append inline, and call only to grow"),
			appendVariant[workload.AppendExactSize]("exact-size", "(c) also size each field's buffer exactly"),
			appendVariant[workload.AppendNoTerminator]("no-terminator", "(d) also leave out the row buffer's trailing zero"),
		},
		Yardstick: soloReference,
		Workers:   "1",
	})
}

func appendVariant[V workload.CopyVariant](name, purpose string) Variant {
	return Variant{Name: name, Purpose: purpose, Build: func(e *Env) Workload {
		start := workload.InitCopy[V, workload.Int4Column]
		if appendInt8.in(e) {
			start = workload.InitCopy[V, workload.Int8Column]
		}
		return soloWorkload(e, func(encoder *workload.CopyEncoder) { start(encoder, io.Discard) })
	}}
}
