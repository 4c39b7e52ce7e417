package harness

import (
	"encoding/binary"
	"os"
)

// NoteVariable is set in a child's environment if descriptor 3 is a Note.
const NoteVariable = "ATOMSTRESS_NOTE"

// Note is a file in memory in which a child keeps the number of the variant it
// is running. A fatal error leaves it no chance to say so afterwards, and a
// pipe would wake the parent for every slice. The zero Note keeps nothing.
type Note struct{ File *os.File }

func inheritedNote() Note {
	if os.Getenv(NoteVariable) == "" {
		return Note{}
	}
	return Note{os.NewFile(3, "note")}
}

func (n Note) write(variant int) {
	// A failure only makes the report of a crash less exact.
	_, _ = n.File.WriteAt(binary.NativeEndian.AppendUint32(nil, uint32(variant)), 0)
}

// Variant returns the index in Job.Variants of the last variant started.
func (n Note) Variant() (index int, known bool) {
	var raw [4]byte
	_, err := n.File.ReadAt(raw[:], 0)
	return int(binary.NativeEndian.Uint32(raw[:])), err == nil
}
