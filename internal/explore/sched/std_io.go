package sched

import "io"

// pipe carries bytes one way with no buffer, on the scheduler's channels.
type pipe struct {
	// writing is a lock that keeps the parts of one write together.
	writing Mutex
	offered chan []byte
	taken   chan int
}

func newPipe() *pipe { return &pipe{offered: make(chan []byte), taken: make(chan int)} }

// pipeEnd is one reason for a read or a write to give up.
type pipeEnd struct {
	done <-chan struct{}
	err  func() error
}

// unless carries out a case, or returns the error of an end that comes first. A nil case only looks.
func unless(ends []pipeEnd, c Case) error {
	var cases []Case
	for _, end := range ends {
		cases = append(cases, Receiving(end.done))
	}
	if c != nil {
		cases = append(cases, c)
	}
	if i := Select(c == nil, cases...); i < 0 || i == len(ends) {
		return nil
	}
	// The first end that has come gives the error, whichever of them was chosen.
	for i := 0; ; i++ {
		if len(ends) == i+1 || Select(true, cases[i]) == 0 {
			return ends[i].err()
		}
	}
}

func (p *pipe) read(into []byte, ends ...pipeEnd) (int, error) {
	offer := Receiving(p.offered)
	if err := unless(ends, nil); err != nil {
		return 0, err
	} else if err := unless(ends, offer); err != nil {
		return 0, err
	}
	n := Copy(into, offer.Value)
	Sending(p.taken).Send(n)
	return n, nil
}

func (p *pipe) write(data []byte, ends ...pipeEnd) (n int, err error) {
	if err := unless(ends, nil); err != nil {
		return 0, err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	for first := true; first || n < len(data); first = false {
		if err := unless(ends, Sending(p.offered).Of(data[n:])); err != nil {
			return n, err
		}
		n += Receive(p.taken)
	}
	return n, nil
}

// ioPipe keeps the first error with which each side was closed.
type ioPipe struct {
	*pipe
	done chan struct{}

	mu                Mutex
	readErr, writeErr error
}

func (p *ioPipe) close(side *error, err error) error {
	g := synchronizing()
	p.mu.lock(g, "closes the pipe")
	open := p.readErr == nil && p.writeErr == nil
	if *side == nil {
		*side = err
	}
	if p.mu.unlock(g); open {
		Close(p.done)
	}
	return nil
}

// end gives a side the other's error, unless it has itself been closed.
func (p *ioPipe) end(own, other *error) pipeEnd {
	return pipeEnd{p.done, func() error {
		g := synchronizing()
		p.mu.lock(g, "")
		defer p.mu.unlock(g)
		if *own != nil {
			return io.ErrClosedPipe
		}
		return *other
	}}
}

type (
	PipeReader struct{ p *ioPipe }
	PipeWriter struct{ p *ioPipe }
)

func IoPipe() (*PipeReader, *PipeWriter) {
	p := &ioPipe{pipe: newPipe(), done: make(chan struct{})}
	return &PipeReader{p}, &PipeWriter{p}
}

func (r *PipeReader) Read(into []byte) (int, error) {
	return r.p.read(into, r.p.end(&r.p.readErr, &r.p.writeErr))
}

func (w *PipeWriter) Write(data []byte) (int, error) {
	return w.p.write(data, w.p.end(&w.p.writeErr, &w.p.readErr))
}

func (r *PipeReader) Close() error { return r.CloseWithError(nil) }
func (w *PipeWriter) Close() error { return w.CloseWithError(nil) }

func (r *PipeReader) CloseWithError(err error) error {
	if err == nil {
		err = io.ErrClosedPipe
	}
	return r.p.close(&r.p.readErr, err)
}

func (w *PipeWriter) CloseWithError(err error) error {
	if err == nil {
		err = io.EOF
	}
	return w.p.close(&w.p.writeErr, err)
}
