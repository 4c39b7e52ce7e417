package sched

import (
	"io"
	"net"
	"os"
	"time"
)

// pipeConn is one end of a net.Pipe. Its file is left out of a test that does not link package net.
type pipeConn struct {
	in, out                     *pipe
	closed, remoteClosed        chan struct{}
	once                        Once
	readDeadline, writeDeadline pipeDeadline
}

func NetPipe() (net.Conn, net.Conn) {
	there, back := newPipe(), newPipe()
	a := &pipeConn{in: back, out: there, closed: make(chan struct{}), remoteClosed: make(chan struct{})}
	return a, &pipeConn{in: there, out: back, closed: a.remoteClosed, remoteClosed: a.closed}
}

type pipeAddr struct{}

func (pipeAddr) Network() string { return "pipe" }
func (pipeAddr) String() string  { return "pipe" }

func (*pipeConn) LocalAddr() net.Addr  { return pipeAddr{} }
func (*pipeConn) RemoteAddr() net.Addr { return pipeAddr{} }

func endsWith(done <-chan struct{}, err error) pipeEnd {
	return pipeEnd{done, func() error { return err }}
}

func (c *pipeConn) Read(into []byte) (int, error) {
	return c.in.read(into, endsWith(c.closed, io.ErrClosedPipe), endsWith(c.remoteClosed, io.EOF), c.readDeadline.end("read"))
}

func (c *pipeConn) Write(data []byte) (int, error) {
	return c.out.write(data, endsWith(c.closed, io.ErrClosedPipe), endsWith(c.remoteClosed, io.ErrClosedPipe), c.writeDeadline.end("write"))
}

func (c *pipeConn) Close() error {
	c.once.Do(func() { Close(c.closed) })
	return nil
}

func (c *pipeConn) SetDeadline(at time.Time) error {
	return c.setDeadlines(at, &c.readDeadline, &c.writeDeadline)
}

func (c *pipeConn) SetReadDeadline(at time.Time) error  { return c.setDeadlines(at, &c.readDeadline) }
func (c *pipeConn) SetWriteDeadline(at time.Time) error { return c.setDeadlines(at, &c.writeDeadline) }

func (c *pipeConn) setDeadlines(at time.Time, deadlines ...*pipeDeadline) error {
	if Select(true, Receiving(c.closed), Receiving(c.remoteClosed)) >= 0 {
		return io.ErrClosedPipe
	}
	for _, d := range deadlines {
		d.set(at)
	}
	return nil
}

// pipeDeadline closes a channel at the deadline. Calls that already wait see a new deadline too.
type pipeDeadline struct {
	mu      Mutex
	passed  chan struct{}
	expired bool
	timer   *Timer
}

// locked runs f in one step.
func (d *pipeDeadline) locked(f func()) {
	g := synchronizing()
	d.mu.lock(g, "")
	defer d.mu.unlock(g)
	if d.passed == nil {
		d.passed = make(chan struct{})
	}
	f()
}

func (d *pipeDeadline) end(operation string) (end pipeEnd) {
	d.locked(func() {
		end = endsWith(d.passed, &net.OpError{Op: operation, Net: "pipe", Err: os.ErrDeadlineExceeded})
	})
	return end
}

func (d *pipeDeadline) set(at time.Time) {
	d.locked(func() {
		if d.timer != nil {
			d.timer.Stop()
		}
		if d.timer = nil; d.expired {
			d.passed, d.expired = make(chan struct{}), false
		}
		switch wait := TimeUntil(at); {
		case at.IsZero():
		case wait <= 0:
			d.expire()
		default:
			var timer *Timer
			timer = TimeAfterFunc(wait, func() {
				d.locked(func() {
					if d.timer == timer {
						d.expire()
					}
				})
			})
			d.timer = timer
		}
	})
}

func (d *pipeDeadline) expire() {
	d.expired = true
	Close(d.passed)
}
