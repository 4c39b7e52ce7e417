package harness

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/atomstress/atomstress/results"
)

// What 90 seconds give each of eight variants at two points.
const timeEach = 90 * time.Second / 16

func TestKnownAnswers(t *testing.T) {
	const sweeps = 20
	covered, settled, misled := 0, 0, 0
	for name, c := range map[string]struct {
		shape
		truth float64
	}{
		"identical":            {steady(1), 1},
		"slower":               {steady(1.25), 0.8},
		"frequent stalls":      {periodic(1_000, 500), 1 / 1.5},
		"periodic stalls":      {periodic(20_000, 8_000), 1 / 1.4},
		"rare long stalls":     {periodic(300_000, 100_000), 0.75},
		"mostly stalled":       {periodic(5_000, 20_000), 0.2},
		"sporadic stalls":      {sporadic(8_000, 4_000), 1 / 1.5},
		"rare sporadic stalls": {sporadic(100_000, 30_000), 1 / 1.3},
		"early decay":          {stepping(40_000, 1, 4), 0.25},
		"late decay":           {stepping(1_200_000, 1, 2), 0.5},
		"slight decay":         {stepping(300_000, 1, 1.15), 1 / 1.15},
		"short warm-up":        {stepping(2_000, 3, 1), 1},
		"long warm-up":         {stepping(200_000, 3, 1), 1},
		"convoy":               {convoy(30*time.Millisecond, 3), 1.0 / 3},
	} {
		var errs []float64
		for seed := range uint64(sweeps) {
			m, timing, err := newMachine(seed, 1+int(seed%2)*3).sweep(c.shape, timeEach)
			if err != nil {
				t.Fatal(err)
			}
			if m.Changing {
				t.Logf("%s, seed %d: unsettled by %+v; %+v", name, seed, m.Trend, timing)
				continue
			}
			settled++
			off := math.Abs(m.Ratio.Value/c.truth - 1)
			if errs = append(errs, off); m.Ratio.Low <= c.truth && c.truth <= m.Ratio.High {
				covered++
			} else if off > 0.05 && math.Abs(math.Log(m.Ratio.Value/c.truth)) > 2*math.Log(m.Ratio.High/m.Ratio.Value) {
				misled++
				t.Logf("%s, seed %d: confidently %+v, want %.3f; %+v", name, seed, m.Ratio, c.truth, timing)
			}
		}
		slices.Sort(errs)
		// Two dozen stalls at random cannot give 5%, only an interval that says so.
		if len(errs) < sweeps*9/10 || errs[len(errs)*9/10-1] > 0.05 && name != "rare sporadic stalls" {
			t.Errorf("%s: %d of %d sweeps settled, with the errors %.3f", name, len(errs), sweeps, errs)
		}
	}
	// A jump in the machine's speed hides a slight decay from one trial run in 200.
	if misled > 1 {
		t.Errorf("%d sweeps were confidently wrong", misled)
	}
	if share := float64(covered) / float64(settled); share < 0.91 {
		t.Errorf("%d of %d intervals covered the truth", covered, settled)
	} else {
		t.Logf("%d of %d intervals covered the truth", covered, settled)
	}
}

func TestARateThatKeepsFallingIsUnsettled(t *testing.T) {
	growing := func(done, n int, _ time.Duration, _ *rand.Rand) float64 {
		return float64(n) * (1 + float64(done)/100_000)
	}
	for seed := range uint64(10) {
		m, timing, err := newMachine(seed, 2).sweep(growing, timeEach)
		if err != nil || !m.Changing || m.Differs || !(m.Trend.Value < 0.95) {
			t.Errorf("seed %d: %+v with %+v, %v", seed, m, timing, err)
		}
	}
}

func TestAMachineThatChangesSpeedIsNotAgeing(t *testing.T) {
	const trials = 200
	fooled := 0
	for seed := range uint64(trials) {
		m := newMachine(seed, 2)
		m.jumps = 0.3
		watch := time.Second
		timing, err := Trial{Workers: 2, Watch: watch, Fresh: func() (Instance, error) { return m.build(steady(1)), nil }}.Run(m.build(steady(1)))
		if err != nil {
			t.Fatal(err)
		}
		if timing.Unsettled || timing.Lead > 0 || timing.WarmUp > watch/10 {
			fooled++
		}
	}
	if fooled > trials/50 {
		t.Errorf("%d of %d trials blamed the workload", fooled, trials)
	}
}

// scripted is an instance whose slices take 10 ms, and come out as its function says.
type scripted struct {
	*simMachine
	slices  int
	outcome func(number int) Outcome
}

func (s *scripted) Run(Order) (Outcome, error) {
	o := s.outcome(s.slices)
	o.Time, s.slices, s.now = 10*time.Millisecond, s.slices+1, s.now+10*time.Millisecond
	return o, nil
}

func TestOnlyOutsideEvidenceSetsARoundAside(t *testing.T) {
	stolen := Loss{Share: 0.5, Cause: "stolen time"}
	for name, c := range map[string]struct {
		outcome  func(number int) Outcome
		ops      uint64
		setAside int
		doubts   []string
	}{
		"a stall of its own": {func(n int) Outcome { return Outcome{Ops: uint64(100 * min(1, n%5))} }, 800, 0, nil},
		"stolen twice": {func(n int) Outcome {
			if n%5 == 0 {
				return Outcome{Ops: 50, Loss: stolen}
			}
			return Outcome{Ops: 100}
		}, 800, 2, nil},
		"always stolen": {func(int) Outcome { return Outcome{Ops: 50, Loss: stolen} }, 500, 0, []string{"stolen time"}},
		"paused":        {func(n int) Outcome { return Outcome{Ops: uint64(100 * min(1, n/3)), Paused: n < 3} }, 1000, 3, nil},
	} {
		m := newMachine(1, 1)
		series, err := m.run(100 * time.Millisecond).Measure([]Participant{{Instance: &scripted{simMachine: m, outcome: c.outcome}}})
		if err != nil {
			t.Fatal(err)
		}
		var ops uint64
		for _, n := range series[0].Ops {
			ops += n
		}
		if s := series[0]; ops != c.ops || s.SetAside != c.setAside || !slices.Equal(s.Doubts, c.doubts) {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestThrottlingIsNamedBeforeItsEffects(t *testing.T) {
	m := newMachine(1, 1)
	run := m.run(time.Second)
	run.Outside = func() Loss { return Loss{Share: 1, Cause: "throttled"} }
	late := func(int) Outcome {
		return Outcome{Ops: 1, Loss: Loss{Share: 1, Cause: "little overlap"}}
	}
	if series, err := run.Measure([]Participant{{Instance: &scripted{simMachine: m, outcome: late}}}); err != nil || !slices.Equal(series[0].Doubts, []string{"throttled"}) {
		t.Errorf("%+v, %v", series, err)
	}
}

func TestAPauseSpoilsATrialRunAndNotAWarmUp(t *testing.T) {
	instance := &scripted{simMachine: newMachine(1, 1), outcome: func(n int) Outcome { return Outcome{Total: 10, Paused: n < 2} }}
	if _, err := (Trial{Workers: 1, Watch: time.Second}).Run(instance); !errors.Is(err, ErrPaused) {
		t.Errorf("the trial run gave %v", err)
	}
	if err := (Participant{Instance: instance, Timing: results.Timing{WarmUp: time.Millisecond, WarmUpOps: 40}}).Warm(0); err != nil || instance.slices != 5 {
		t.Errorf("warming up took until slice %d: %v", instance.slices, err)
	}
}
