package findings

// These environment variables turn the scheduler to recording accesses for
// atomstress sharing: on how many processors, of which subtests, and into which file.
const (
	ProcessorsVariable = "ATOMSTRESS_SHARING_PROCESSORS"
	PatternVariable    = "ATOMSTRESS_SHARING_PATTERN"
	RecordingsVariable = "ATOMSTRESS_SHARING_FILE"
)

// LineSize is that of a simulated cache line, in bytes.
const LineSize = 64

// Recording is the accesses to memory of one benchmark or test, in the order in which they ran.
type Recording struct {
	Name string
	// Failure is what the code itself reported, and Obstacle why it could not be recorded.
	Failure, Obstacle string
	// Skipped says why there is nothing to count.
	Skipped string

	Accesses []Access
	Blocks   []Block
	// Stacks holds the frames outside the standard library, innermost first. A read far from any write has none.
	Stacks [][]Frame
	// The first WarmUp accesses only fill the caches. The others belong to so many Operations.
	WarmUp, Operations int
	// Steady says that goroutines neither start nor end among those others.
	Steady bool
	// Cut says that a test was stopped before its end.
	Cut    bool
	Unseen []string
	// Anchor is the address of sched's variable "counting", from which those of all others follow.
	Anchor uint64
}

// Access is to at most one cache line. The compiler gives no size for a plain value without parts, so that has 1.
type Access struct {
	Block, Offset, Stack uint32
	Processor            uint16
	Size                 uint8
	How                  How
}

// How is zero for a plain read.
type How uint8

// An access that is Exclusive takes the line from all others, as even a failed
// compare-and-swap does. One that is Needless stored the value already there.
// One that is Inside is to the words of a lock, a channel or a map.
const (
	Exclusive How = 1 << iota
	Atomic
	Needless
	Inside
)

// Block is a slot of the heap, or a page of any other memory.
type Block struct {
	Address, Size uint64
	// Header is the number of bytes before the object.
	Header uint8
	// Static says that it is outside the heap, and Late that it was allocated while workers ran.
	Static, Late bool
}
