package sched

import (
	"reflect"
	"unsafe"
)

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
	// foundClosed says why it was carried out.
	foundClosed() bool
	// complete sets a receive's value from a send, or has a send do that.
	complete(partner Case)
	// finish is the part that must run on the case's own goroutine.
	finish()
	// real and received are for a select outside the scheduler.
	real() reflect.SelectCase
	received(value reflect.Value, ok bool)
}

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
func (r *Receiver[T]) foundClosed() bool       { return !r.OK }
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
	if g := synchronizing(); g != nil {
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
	if g := synchronizing(); g != nil {
		g.communicate("sends", false, s.Of(value))
	} else {
		s.to <- value
	}
}

func (s *Sender[T]) channel() unsafe.Pointer      { return *(*unsafe.Pointer)(unsafe.Pointer(&s.to)) }
func (s *Sender[T]) buffered() (int, int)         { return len(s.to), cap(s.to) }
func (s *Sender[T]) sends() bool                  { return true }
func (s *Sender[T]) foundClosed() bool            { return s.closed }
func (s *Sender[T]) complete(partner Case)        { partner.complete(s) }
func (s *Sender[T]) received(reflect.Value, bool) {}

func (s *Sender[T]) try() (done bool) {
	defer noteClosed(&s.closed, &done)
	select {
	case s.to <- s.value:
		return true
	default:
		return false
	}
}

func noteClosed(closed, done *bool) {
	if recover() != nil {
		*closed, *done = true, true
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
	at := *(*unsafe.Pointer)(unsafe.Pointer(&c))
	g := synchronizing()
	if g != nil {
		g.await(op{name: "closes", at: at, writes: true}, nil)
	}
	if close(c); g != nil {
		g.closed(at)
	}
}

// Len stands for the built-in on a channel.
func Len[C any](c C) int { return measure(reflect.ValueOf(c), true) }

// Cap stands for the built-in on a channel.
func Cap[C any](c C) int { return measure(reflect.ValueOf(c), false) }

func measure(c reflect.Value, length bool) int {
	g := scheduled()
	if g != nil && length {
		g.operate(op{name: "len", at: c.UnsafePointer(), detail: uint64(c.Len())}, nil)
	}
	switch {
	case g != nil && !bufferedTimers && stateOf[channel](g.w.objects.of(c.UnsafePointer())).ofTimer:
		return 0
	case length:
		return c.Len()
	}
	return c.Cap()
}

// Select stands for the statement. It returns the index of a case, or -1 for the default.
func Select(hasDefault bool, cases ...Case) int {
	if g := synchronizing(); g != nil {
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
