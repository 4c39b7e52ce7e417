package loops

import "fmt"

// Check judges a word that holds final, from the tallies of all its workers.
func Check(spec Spec, final uint64, workers []*State) error {
	switch spec.Op {
	case Add:
		return checkAdds(spec, final, workers)
	case Exchange:
		return checkExchanges(spec, final, workers)
	}
	return checkToggles(spec, final, workers)
}

// triangle returns 0 + 1 + ... + (n-1), modulo 2^64.
func triangle(n uint64) uint64 {
	if n%2 == 0 {
		return n / 2 * (n - 1)
	}
	return (n - 1) / 2 * n
}

func checkAdds(spec Spec, final uint64, workers []*State) error {
	var ops, sum uint64
	for _, s := range workers {
		ops += s.Ops
		sum += s.sum
	}
	if final != spec.truncate(ops) {
		return fmt.Errorf("A1: the counter holds %d after %d additions of one", final, ops)
	}
	if got, want := spec.truncate(sum), spec.truncate(triangle(ops)); spec.Result == Used && got != want {
		return fmt.Errorf("A1: %d additions did not each return a different count: their results sum to %#x, not %#x", ops, got, want)
	}
	return nil
}

func checkExchanges(spec Spec, final uint64, workers []*State) error {
	put, taken := spec.Initial(), final
	for _, s := range workers {
		put += s.Ops*s.firstValue + triangle(s.Ops)*valueStride
		taken += s.sum
	}
	if put, taken = spec.truncate(put), spec.truncate(taken); put != taken {
		return fmt.Errorf("A1: the values put in sum to %#x, but those taken out and the final one to %#x", put, taken)
	}
	return nil
}

// bitTally is what the workers that share one bit did to it.
type bitTally struct {
	workers                        int
	ors, ands, orsFound, andsFound uint64
	// left says whether some worker's last operation left the bit 0, or 1.
	left [2]bool
}

func checkToggles(spec Spec, final uint64, workers []*State) error {
	var bits [64]bitTally
	for _, s := range workers {
		if s.Ops == 0 {
			continue
		}
		t := &bits[s.bit]
		t.workers++
		t.ors += spec.Calls(s, Or)
		t.ands += spec.Calls(s, And)
		t.orsFound += s.orsFound
		t.andsFound += s.andsFound
		t.left[count((s.phase+cycle-1)%cycle < half)] = true
	}
	for bit, t := range bits[:spec.Width] {
		if err := t.check(spec, spec.Initial()>>bit&1, final>>bit&1); err != nil {
			return fmt.Errorf("A2: bit %d of %#x %w", bit, final, err)
		}
	}
	return nil
}

func (t bitTally) check(spec Spec, initial, final uint64) error {
	seesOrs, seesAnds := spec.result(Or) != Ignored, spec.result(And) != Ignored
	switch {
	case t.workers == 0 && final != initial:
		return fmt.Errorf("changed to %d, though no worker uses it", final)
	case t.workers > 0 && !t.left[final]:
		return fmt.Errorf("is %d, though each of its %d workers left it %d", final, t.workers, 1-final)
	// Alone on its bit, a worker finds it set in its second or and its first and.
	case t.workers == 1 && seesOrs && t.orsFound != t.ors/2:
		return fmt.Errorf("was found set by %d of its only worker's %d ors, not by every second one", t.orsFound, t.ors)
	case t.workers == 1 && seesAnds && t.andsFound != t.ands-t.ands/2:
		return fmt.Errorf("was found set by %d of its only worker's %d ands, not by every first one", t.andsFound, t.ands)
	}
	// However many workers share a bit, its rises and falls alternate.
	if rises, falls := t.ors-t.orsFound, t.andsFound; seesOrs && seesAnds && initial+rises != final+falls {
		return fmt.Errorf("went from %d to %d, but its workers raised it %d times and lowered it %d times", initial, final, rises, falls)
	}
	return nil
}
