package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that the first signal ends. A second signal
// has its usual effect.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cause := exitError{exitTerminated, errors.New("terminated")}
		if <-signals == os.Interrupt {
			cause = exitError{exitInterrupted, errors.New("interrupted")}
		}
		signal.Stop(signals)
		cancel(cause)
	}()
	return ctx
}

// untilInterrupted runs work that cannot be cancelled, and gives up waiting for it
// at the first signal. The work then ends with the program, so it must write no file.
func (a *app) untilInterrupted(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
}
