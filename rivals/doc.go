// Package rivals holds the classic exclusive locks that atomstress races against
// its own. Each is one short file, and so also a pattern for a lock of yours.
// Their zero values are ready to use.
//
//	Lock        Order                 Waiters watch     A waiter that is not running
//	TTAS        none                  one shared word   harms nobody
//	Ticket      arrival               one shared word   stalls those behind it
//	MCS         arrival               their own node    stalls those behind it
//	ParkingMCS  arrival               their own node    is woken by the release
//	CNA         own socket first      their own node    stalls those behind it
//
// They are for measurement. In a program whose goroutines outnumber its CPUs,
// expect sync.Mutex to beat all that keep an order.
//
// They depart from the papers in two ways. A waiter that has spun for long yields
// its CPU, so that they make progress with more workers than CPUs.
// And every store is sync/atomic's, which on amd64 is a locked instruction where
// C would release with a plain one.
package rivals
