package scenarios

import (
	"runtime"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/rivals"
)

// rivalLocks are added just as a program adds its own.
func rivalLocks() []Variant {
	described := func(purpose string, v Variant) Variant {
		v.Purpose, v.GoScheduled = purpose, v.Name == "mcs-park" // The others yield in the kernel if they are threads.
		return v
	}
	return []Variant{
		described("test-and-test-and-set with back-off", plainVariant[rivals.TTAS]("ttas", nil)),
		described("a ticket lock", plainVariant[rivals.Ticket]("ticket", nil)),
		described("the MCS queue lock, whose waiters spin", nodeVariant[rivals.MCS, rivals.MCSNode]("mcs", nil, nil)),
		described("MCS, whose waiters spin and then sleep", nodeVariant[rivals.ParkingMCS, rivals.ParkingNode]("mcs-park", nil, nil)),
		described("MCS that prefers waiters on the holder's NUMA node", nodeVariant[locatingCNA, locatedNode]("cna", nil, nil)),
	}
}

// locatingCNA asks the kernel now and then where a worker is, since under
// --sched go workers move.
type locatingCNA struct{ cna rivals.CNA }

type locatedNode struct {
	rivals.CNANode
	holds uint
}

// holdsPerQuestion keeps the answers equally fresh on any machine: the more workers,
// the longer each takes over its holds.
var holdsPerQuestion = uint(max(4, 2048/runtime.NumCPU()))

func (l *locatingCNA) Lock(n *locatedNode) {
	if n.holds%holdsPerQuestion == 0 {
		// Where the kernel will not say, all workers get the same answer.
		_, n.Socket, _ = machine.Current()
	}
	n.holds++
	l.cna.Lock(&n.CNANode)
}

func (l *locatingCNA) Unlock(n *locatedNode) { l.cna.Unlock(&n.CNANode) }
