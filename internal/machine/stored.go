package machine

import "github.com/atomstress/atomstress/results"

// StoredPart returns the part of m, which was read from sysroot, that h's --cpus and
// --sockets pick. It returns nil if that is not of the class that h was measured on.
func (m *Machine) StoredPart(sysroot string, h results.Header) *Machine {
	part, err := m.Restrict(h.Plan.CPUs, h.Plan.Sockets)
	if err != nil || !Describe(sysroot, part).SameClass(h.Machine) {
		return nil
	}
	return part
}
