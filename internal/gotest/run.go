package gotest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/atomstress/atomstress/internal/gobench"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

// Invocation is one process that runs one benchmark.
type Invocation struct {
	ID
	Side   Side
	Layout int
	// Workers is GOMAXPROCS, and CPUs, unless empty, confines the process.
	Workers int
	CPUs    []int
	// Length is -benchtime. A count of iterations would be quicker, but RunParallel sizes
	// its batches by the ramp before, and without one its workers fight over their counter.
	Length time.Duration
}

// Report is what came of an invocation.
type Report struct {
	// Ops iterations took Time.
	Ops  uint64
	Time time.Duration
	// Metrics holds the other figures, by unit.
	Metrics map[string]float64
	// Took and CPU are of the whole process.
	Took, CPU time.Duration
	// Paused reports that the sweep was stopped meanwhile, which voids the rest.
	Paused bool
}

// Run makes an invocation. Its error may be a [*Failure] or [ErrSkipped].
func (s *Suite) Run(ctx context.Context, in Invocation) (Report, error) {
	return s.measure(ctx, in, nil)
}

func (s *Suite) measure(ctx context.Context, in Invocation, env []string, flags ...string) (Report, error) {
	const keptOutput = 256 << 10
	only := gobench.Exactly(in.Name)
	// The pattern alone would also take "a/b" beside a benchmark named "a".
	flags = append(flags, "-test.bench="+only, "-test.skip="+only+"/.", "-test.benchmem", "-test.benchtime="+in.Length.String())
	found, report, err := s.execute(ctx, in, &output{keep: keptOutput}, env, flags)
	switch {
	case err != nil || report.Paused:
		return report, err
	case len(found) == 0:
		return report, ErrSkipped
	case len(found) > 1:
		return report, fmt.Errorf("%s gave %d results, as two functions of that name would: rename one, or leave it out with --skip", in.Name, len(found))
	}
	timed := float64(found[0].Iterations) * found[0].Values["ns/op"]
	if !(timed > 0 && timed < math.MaxInt64) {
		return report, fmt.Errorf("%s reports no ns/op, so it has no rate: leave it out with --skip", in.Name)
	}
	report.Ops, report.Time, report.Metrics = uint64(found[0].Iterations), time.Duration(math.Ceil(timed)), found[0].Values
	maps.DeleteFunc(report.Metrics, func(unit string, v float64) bool { return unit == "ns/op" || math.IsNaN(v) || math.IsInf(v, 0) })
	return report, nil
}

// execute runs a test binary in its package's folder, as go test does.
func (s *Suite) execute(ctx context.Context, in Invocation, out *output, env, flags []string) (_ []gobench.Result, report Report, err error) {
	side := s.sides[in.Side]
	b := side.binaries[in.Package]
	limited, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(limited, b.path(in.Layout), append(flags, "-test.run=^$", "-test.paniconexit0", fmt.Sprint("-test.cpu=", in.Workers))...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = b.source.Dir, out, out, 2*time.Second
	cmd.Env = append(append(cmd.Environ(), fmt.Sprint("GOMAXPROCS=", in.Workers), fmt.Sprint(heapVariable, "=", in.Layout)), env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) } // It prints its goroutines.
	sys.EndWithThread(cmd)

	// The ramp to the final count of iterations can take a few times the length.
	patience, began, paused := s.options.HangAfter+4*in.Length, time.Now(), sys.WatchForPause()
	var hung atomic.Bool
	watchdog := time.AfterFunc(patience, func() { hung.Store(true); stop() })
	defer watchdog.Stop()
	out.progress = func() { watchdog.Reset(patience) }
	err = runOn(cmd, in.CPUs)
	if ctx.Err() != nil {
		return nil, report, ctx.Err()
	}
	if cmd.ProcessState == nil {
		return nil, report, fmt.Errorf("cannot start the tests of %s: %w", in.Package, err)
	}
	report = Report{Took: time.Since(began), CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), Paused: paused()}
	fail := func(how string) error {
		return &Failure{fmt.Sprintf("%s in %s%s %s\n%s", in.Name, in.Package, side.where, how, out.excerpt())}
	}
	switch {
	case hung.Load() && report.Paused:
		return nil, report, nil
	case hung.Load():
		return nil, report, fail(fmt.Sprintf("hangs: it had not ended after %v; if it needs longer, raise --hang-after", patience.Round(100*time.Millisecond)))
	case !cmd.ProcessState.Success():
		return nil, report, fail(fmt.Sprintf("failed (%v)", cmd.ProcessState))
	}
	parsed, err := gobench.Parse(out.text)
	if _, failed := errors.AsType[*gobench.Failure](err); failed { // A TestMain can swallow the status.
		return nil, report, fail("failed")
	} else if err != nil {
		return nil, report, fmt.Errorf("cannot read what %s printed: %w\n%s", in.Name, err, out.excerpt())
	}
	if len(parsed.Missing) > 0 {
		return nil, report, fail("did not finish: " + parsed.Missing[0])
	}
	return parsed.Results, report, nil
}

// runOn runs cmd from a thread whose CPUs it inherits. The thread must live on: the
// kernel would kill the sweep's other children that it had started.
func runOn(cmd *exec.Cmd, cpus []int) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, err := machine.Affinity()
	if len(cpus) == 0 || errors.Is(err, errors.ErrUnsupported) {
		return cmd.Run()
	}
	if err != nil {
		return err
	}
	if err = machine.Pin(cpus...); err == nil {
		err = cmd.Start()
	}
	_ = machine.Pin(before...) // If CPUs have gone, the next invocation on them says so.
	if err != nil {
		return err
	}
	return cmd.Wait()
}

// output keeps the start and the end of what a process prints.
type output struct {
	keep int
	text []byte
	// If several benchmarks run, progress is called as each one's result comes.
	several  bool
	progress func()
}

func (o *output) Write(chunk []byte) (int, error) {
	if o.several && bytes.Contains(chunk, []byte(" ns/op")) {
		o.progress()
	}
	if o.text = append(o.text, chunk...); len(o.text) > 3*o.keep {
		o.text = append(o.text[:o.keep], o.text[len(o.text)-o.keep:]...)
	}
	return len(chunk), nil
}

var firstTrouble = regexp.MustCompile(`--- FAIL|panic: |fatal error: |SIG[A-Z]+: `)

// excerpt shows the lines around the first sign of trouble, or else the last ones.
// Of a dump of goroutines it leaves out the frames of the runtime and of package testing.
func (o *output) excerpt() string {
	const before, shown = 8, 50
	var lines []string
	from := -1
	for line := range strings.Lines(string(o.text)) {
		if from >= 0 && ownFrame.MatchString(line) {
			continue
		}
		if from < 0 && firstTrouble.MatchString(line) {
			from = max(0, len(lines)-before)
		}
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	if from < 0 {
		from = max(0, len(lines)-shown)
	}
	excerpt := "its output:"
	for _, line := range lines[from:min(len(lines), from+shown)] {
		excerpt += "\n  " + text.Plain(fmt.Sprintf("%.300s", strings.ReplaceAll(line, "\t", "    ")))
	}
	return excerpt
}

var ownFrame = regexp.MustCompile(`^(created by )?(internal/\S+|runtime|testing)\.|^\t\S*/src/(internal|runtime|testing)/|^goroutine \d+ gp=|^\w+ +0x\w+\s*$|^\s*$`)
