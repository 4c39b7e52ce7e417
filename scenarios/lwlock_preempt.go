package scenarios

import (
	"errors"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/lock"
)

var (
	preemptEvery = intParam("preempt", "one hold in so many loses its CPU, or 0 for none", 0, 0, 1_000_000_000)
	preemptFor   = durationParam("preempt-for", "how long such a holder sleeps", time.Millisecond, longestWork).needing(preemptEvery.Param)

	preemptParams = []Param{preemptEvery.Param, preemptFor.Param}
)

// preempter puts one worker to sleep in some of its holds. It counts them, where
// dice would add to the noise between runs.
type preempter struct {
	every, left int
	sleep       time.Duration
	kernel      bool
}

func newPreempter(env *Env, w *Worker) *preempter {
	p, every := Private[preempter](w), preemptEvery.in(env)
	// The workers' sleeps are spread evenly over the period.
	*p = preempter{every, int(int64(every) * int64(w.ID) / int64(env.Workers)), preemptFor.in(env), !env.GoScheduled}
	return p
}

// hold is called in each hold.
func (p *preempter) hold() {
	if p.every == 0 {
		return
	}
	if p.left--; p.left < 0 {
		p.left = p.every - 1
		lock.Sleep(p.sleep, p.kernel)
	}
}

var errNoPreempter = errors.New("only the strategies' holders can be preempted; leave out this variant, or set preempt=0")

// withoutPreemption marks variants that are not PostgreSQL's lock. They have none of
// its options, and a sweep refuses to preempt them before it starts.
func withoutPreemption(variants []Variant) []Variant {
	for i, v := range variants {
		variants[i].Ignores = paramNames(slices.Concat(lockParams, []Param{lwlockSublocks.Param, preemptFor.Param})...)
		variants[i].Caveat = func(params map[string][]string) (warning string, err error) {
			if slices.ContainsFunc(params[preemptEvery.Name], func(every string) bool { return every != preemptEvery.Default }) {
				return "", errNoPreempter
			}
			if v.Caveat == nil {
				return "", nil
			}
			return v.Caveat(params)
		}
	}
	return variants
}
