package cli

import (
	"context"
	"fmt"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// pairsAtOnce keeps the spinning threads within a quota. Zero means any number.
func pairsAtOnce(machine results.Machine) int {
	if machine.Quota == 0 {
		return 0
	}
	return max(1, int(machine.Quota/2))
}

// measureMap measures m, and records what disturbed that.
func measureMap(ctx context.Context, m *machine.Machine, host results.Machine, options c2c.Options) (*c2c.Matrix, error) {
	meter := machine.NewLoadMeter(m.IDs())
	meter.Start()
	matrix, err := c2c.Measure(ctx, m, options)
	if err != nil {
		return nil, err
	}
	matrix.Machine, matrix.Doubts = host, meter.Doubts()
	return matrix, nil
}

// describeMap gives a saved map m's view of sysfs.
func describeMap(matrix *c2c.Matrix, m *machine.Machine, path string) error {
	if err := matrix.CheckOrigin(m, path); err != nil {
		return err
	}
	if err := matrix.Describe(m); err != nil {
		return fmt.Errorf("cannot compare %s with sysfs: %w; map the usable CPUs with atomstress c2c", path, err)
	}
	return nil
}
