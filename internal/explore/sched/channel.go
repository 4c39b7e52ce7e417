package sched

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/atomstress/atomstress/internal/explore/search"
)

// Channels stay real, so that they can be shared with the standard library, as
// a context's is. But a goroutine never blocks on one: it joins world.blocked,
// and its operations are tried again, without blocking, after every step. Only
// an unbuffered exchange between two of ours is made by hand.

// Case is a send or a receive, alone or in a select.
type Case interface {
	// channel is the channel's identity, and nil for a nil channel.
	channel() unsafe.Pointer
	// buffered returns the channel's length and capacity.
	buffered() (length, capacity int)
	sends() bool
	// try carries it out on the real channel, unless that would block.
	try() bool
	// ended is for a channel that has no value or no room. It finds out whether that is
	// closed by trying, and so is done if a goroutine outside the scheduler was waiting.
	ended() (closed, done bool)
	// complete sets a receive's value from a send, or has a send do that.
	complete(partner Case)
	// finish is the part that must run on the case's own goroutine.
	finish()
	// real and received are for a select outside the scheduler.
	real() reflect.SelectCase
	received(value reflect.Value, ok bool)
}

// selection is a goroutine's part in this.
type selection struct {
	cases []Case
	// chosen is the index of the case that was carried out, or -1.
	chosen int
	// ties counts its selects in which several cases were ready.
	ties int
}

// freeTies is how many of a goroutine's ties are tried every way at no cost. A
// loop that could always pass over the case that ends it has no end of schedules.
const freeTies = 3

// Receiver is a receive, and holds its result.
type Receiver[T any] struct {
	from  <-chan T
	Value T
	OK    bool
}

// Receiving prepares <-from.
func Receiving[T any](from <-chan T) *Receiver[T] { return &Receiver[T]{from: from} }

func (r *Receiver[T]) channel() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&r.from)) }
func (r *Receiver[T]) buffered() (int, int)    { return len(r.from), cap(r.from) }
func (r *Receiver[T]) sends() bool             { return false }
func (r *Receiver[T]) finish()                 {}

func (r *Receiver[T]) complete(partner Case) { r.Value, r.OK = partner.(*Sender[T]).value, true }

func (r *Receiver[T]) try() bool {
	select {
	case r.Value, r.OK = <-r.from:
		return true
	default:
		return false
	}
}

func (r *Receiver[T]) ended() (closed, done bool) {
	ready := r.try()
	return ready && !r.OK, ready && r.OK
}

func (r *Receiver[T]) real() reflect.SelectCase {
	return reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(r.from)}
}

func (r *Receiver[T]) received(value reflect.Value, ok bool) {
	reflect.ValueOf(&r.Value).Elem().Set(value)
	r.OK = ok
}

// Next receives, and reports whether the channel was open.
func (r *Receiver[T]) Next() bool {
	if g := Current(); g != nil {
		g.communicate("receives", false, r)
	} else {
		r.Value, r.OK = <-r.from
	}
	return r.OK
}

// Receive stands for <-from.
func Receive[T any](from <-chan T) T {
	value, _ := ReceiveOK(from)
	return value
}

// ReceiveOK stands for <-from with two results.
func ReceiveOK[T any](from <-chan T) (T, bool) {
	r := Receiving(from)
	r.Next()
	return r.Value, r.OK
}

// Draining starts a range over a channel. The zero declares the loop's variable.
func Draining[T any](from <-chan T) (r *Receiver[T], zero T) { return Receiving(from), zero }

// Sender is a send.
type Sender[T any] struct {
	to     chan<- T
	value  T
	closed bool
}

// Sending prepares a send. The value comes apart, so that it converts as in an assignment.
func Sending[T any](to chan<- T) *Sender[T] { return &Sender[T]{to: to} }

// Of sets the value.
func (s *Sender[T]) Of(value T) *Sender[T] {
	s.value = value
	return s
}

// Send stands for the send statement.
func (s *Sender[T]) Send(value T) {
	if g := Current(); g != nil {
		g.communicate("sends", false, s.Of(value))
	} else {
		s.to <- value
	}
}

func (s *Sender[T]) channel() unsafe.Pointer      { return *(*unsafe.Pointer)(unsafe.Pointer(&s.to)) }
func (s *Sender[T]) buffered() (int, int)         { return len(s.to), cap(s.to) }
func (s *Sender[T]) sends() bool                  { return true }
func (s *Sender[T]) complete(partner Case)        { partner.complete(s) }
func (s *Sender[T]) received(reflect.Value, bool) {}

func (s *Sender[T]) try() (done bool) {
	defer func() {
		if recover() != nil {
			s.closed, done = true, true
		}
	}()
	select {
	case s.to <- s.value:
		return true
	default:
		return false
	}
}

func (s *Sender[T]) ended() (closed, done bool) {
	ready := s.try()
	return s.closed, ready && !s.closed
}

func (s *Sender[T]) finish() {
	if s.closed {
		s.to <- s.value // for the panic
	}
}

func (s *Sender[T]) real() reflect.SelectCase {
	return reflect.SelectCase{Dir: reflect.SelectSend, Chan: reflect.ValueOf(s.to), Send: reflect.ValueOf(&s.value).Elem()}
}

// Close stands for the built-in.
func Close[T any](c chan<- T) {
	Point(Op{Name: "closes", At: *(*unsafe.Pointer)(unsafe.Pointer(&c)), Writes: true})
	close(c)
}

// Measured comes before len of a channel.
func Measured[C any](c C) C {
	value := reflect.ValueOf(c)
	Point(Op{Name: "len", At: value.UnsafePointer(), Detail: uint64(value.Len())})
	return c
}

// Select stands for the statement. It returns the index of a case, or -1 for the default.
func Select(hasDefault bool, cases ...Case) int {
	if g := Current(); g != nil {
		return g.communicate("selects", hasDefault, cases...)
	}
	var real []reflect.SelectCase
	for _, c := range cases {
		real = append(real, c.real())
	}
	if hasDefault {
		real = append(real, reflect.SelectCase{Dir: reflect.SelectDefault})
	}
	chosen, value, ok := reflect.Select(real)
	if chosen == len(cases) {
		return -1
	}
	cases[chosen].received(value, ok)
	return chosen
}

// communicate arrives in one step and is served in another, since a partner
// that does not wait can tell whether g has arrived.
func (g *G) communicate(name string, hasDefault bool, cases ...Case) int {
	op := Op{Name: name, Writes: !hasDefault}
	for _, c := range cases {
		length, _ := c.buffered()
		op.At, op.Detail, op.Writes = c.channel(), mix(op.Detail, uint64(length)), op.Writes || c.sends()
	}
	g.Step(op)
	g.cases = append(g.cases[:0], cases...)
	if g.chosen = g.attempt(); g.chosen < 0 {
		if hasDefault {
			g.Amend(": nothing is ready")
			return -1
		}
		g.w.blocked = append(g.w.blocked, g)
		g.Wait(name, func() bool { return g.chosen >= 0 })
	}
	if len(cases) > 1 {
		g.traceCase()
	}
	cases[g.chosen].finish()
	return g.chosen
}

// attempt carries out one of g's cases that is ready, and returns its index or -1.
func (g *G) attempt() int {
	w := g.w
	w.settle()
	ready := w.moves[:0]
	for i, c := range g.cases {
		length, capacity := c.buffered()
		if partner, _ := w.partner(c); partner == nil && (c.sends() && length == capacity || !c.sends() && length == 0) {
			if closed, done := c.ended(); done {
				return i
			} else if !closed {
				continue
			}
		}
		ready = append(ready, search.Move(-1-i))
	}
	if len(ready) == 0 {
		return -1
	}
	i := int(-1 - g.breakTie(ready))
	if partner, index := w.partner(g.cases[i]); partner != nil {
		g.cases[i].complete(partner.cases[index])
		w.serve(partner, index)
	} else if !g.cases[i].try() {
		return g.attempt() // A goroutine outside the scheduler got there first.
	}
	return i
}

func (g *G) breakTie(ready []search.Move) search.Move {
	free := len(ready)
	if free > 1 {
		if g.ties++; g.ties > freeTies {
			fair := mix(uint64(g.ties), 0) >> 33 % uint64(len(ready))
			ready[0], ready[fair], free = ready[fair], ready[0], 1
		}
	}
	if g.hiding {
		return ready[0]
	}
	return g.w.choose(ready, free)
}

// partner returns the first goroutine to wait for the other half of c.
func (w *world) partner(c Case) (*G, int) {
	if _, capacity := c.buffered(); capacity > 0 || c.channel() == nil {
		return nil, 0
	}
	for _, g := range w.blocked {
		for i, other := range g.cases {
			if other.channel() == c.channel() && other.sends() != c.sends() {
				return g, i
			}
		}
	}
	return nil, 0
}

func (w *world) serve(g *G, index int) {
	g.chosen = index
	w.blocked = slices.DeleteFunc(w.blocked, func(other *G) bool { return other == g })
}

// watch is a function to call, which must not take a step, once a channel is closed.
type watch struct {
	done   <-chan struct{}
	closed func()
}

// Watch calls closed before the step after the one that closes done.
func (g *G) Watch(done <-chan struct{}, closed func()) {
	g.w.watches = append(g.w.watches, watch{done, closed})
}

// Polled comes before a look at a context's error.
func Polled[C interface{ Err() error }](ctx C) C {
	if g := Current(); g != nil {
		g.Step(Op{Name: "Err"})
		g.w.settle()
	}
	return ctx
}

// settle serves every watch and blocked goroutine that the real channels now can.
func (w *world) settle() {
	for i := 0; i < len(w.watches); i++ {
		select {
		case <-w.watches[i].done:
			closed := w.watches[i].closed
			w.watches, i = slices.Delete(w.watches, i, i+1), -1
			closed()
		default:
		}
	}
	for i := 0; i < len(w.blocked); i++ {
		g := w.blocked[i]
		if index := slices.IndexFunc(g.cases, Case.try); index >= 0 {
			w.serve(g, index)
			i = -1
		}
	}
}
