package sweep

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/workload"
)

// Simulator stands in for this computer in tests: its topology, its clock, and the
// child processes of a sweep. Commands cannot be simulated.
type Simulator interface {
	// Root is the folder that holds the machine's sys and proc.
	Root() string
	Now() time.Time
	Seed() uint64
	// Start returns the answering function of a new child of a program, which is
	// [Config.Against], or empty for this build.
	Start(program string) func(harness.Request) harness.Reply
}

// Now reads the clock of the computer that c runs on.
func (c *Config) Now() time.Time {
	if c.simulator != nil {
		return c.simulator.Now()
	}
	return time.Now()
}

func (c *Config) newSeed() uint64 {
	if c.simulator != nil {
		return c.simulator.Seed()
	}
	return uint64(rand.Uint32()) // Small enough for any reader of JSON.
}

func (c *Config) calibrate() float64 {
	if c.simulator != nil {
		return 1000
	}
	return workload.Calibrate()
}

// addSimulatedBuild is addBuild for a program that only the simulator has.
func (s *Session) addSimulatedBuild(name, path, file string) {
	if file != OldFile {
		path = ""
	}
	offer := s.config.simulator.Start(path)(harness.Request{Describe: true}).Offer
	s.builds = append(s.builds, &build{name: name, file: file, offer: offer, program: &program{path: path, close: func() {}}})
}

// simulatedChild is a [conversation] with a simulator.
type simulatedChild struct {
	ctx    context.Context
	build  *build
	answer func(harness.Request) harness.Reply
}

func (c simulatedChild) ask(request harness.Request) (harness.Reply, error) {
	switch reply := c.answer(request); {
	case c.ctx.Err() != nil:
		return reply, c.ctx.Err()
	case reply.Fault:
		return reply, c.build.violation(reply.Error)
	case reply.Error != "":
		return reply, errors.New(reply.Error)
	default:
		return reply, nil
	}
}

func (simulatedChild) stop() {}
