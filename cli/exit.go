package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/sweep"
)

const (
	exitOK          = 0
	exitRegression  = 1
	exitUsage       = 2
	exitViolation   = 3
	exitCannotJudge = 4
	exitInterrupted = 130
	exitTerminated  = 143
)

// exitError ends the program with a code other than exitUsage, which any other
// error gives. A nil err means that the command has already said why.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// exitCode reports err and returns the status that it stands for.
func exitCode(ctx context.Context, err error, stderr io.Writer) int {
	if err == nil {
		return exitOK
	}
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	}
	exit := exitError{exitUsage, err}
	if _, short := errors.AsType[*sweep.Shortfall](err); short {
		exit.code = exitCannotJudge
	}
	_, failed := errors.AsType[*gotest.Failure](err)
	if _, violated := errors.AsType[*sweep.Violation](err); violated || failed {
		exit.code = exitViolation
	} else {
		errors.As(err, &exit)
	}
	if exit.err != nil {
		fmt.Fprintf(stderr, "atomstress: %v\n", err)
	}
	return exit.code
}
