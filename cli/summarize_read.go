package cli

import (
	"errors"

	"github.com/atomstress/atomstress/internal/gobench"
	"github.com/atomstress/atomstress/results"
)

// standardStream, as a path, is standard input or output.
const standardStream = "-"

// readResult gives benchmarks that failed the exit code of any failed workload.
func readResult(path string) (*results.Result, error) {
	r, err := results.Load(path)
	if _, failed := errors.AsType[*gobench.Failure](err); failed {
		return nil, exitError{exitViolation, err}
	}
	return r, err
}
