package pgbench

import "testing"

func TestPaceVariesButKeepsItsMean(t *testing.T) {
	const think, stretches = 1000, 2000
	latest := 0
	for seed := range uint64(20) {
		var p pace
		p.init(think, writeStatements, seed)
		latest = max(latest, p.next())
		total, lengths := 0, map[int]bool{}
		for range stretches {
			length := p.next()
			if length <= 0 {
				t.Fatalf("a stretch of %d", length)
			}
			total += length
			lengths[length] = true
		}
		if surplus := total - stretches*think/2; surplus < -think/2 || surplus > think/2 || len(lengths) < 100 {
			t.Errorf("seed %d: %d units too many, in %d different lengths", seed, surplus, len(lengths))
		}
	}
	if latest < 3*think {
		t.Errorf("every client started within %d units, in a transaction of %d", latest, writeStatements*think)
	}
}
