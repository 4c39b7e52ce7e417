package harness

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderKeepsAVariantsBuildsTogether(t *testing.T) {
	const variants, rounds = 3, 600
	r, firsts := Run{Builds: 2, Random: rand.New(rand.NewPCG(1, 2))}, make([]int, 2*variants)
	for range rounds {
		order := r.order(2 * variants)
		firsts[order[0]]++
		for pair := range slices.Chunk(order, 2) {
			if pair[0]%variants != pair[1]%variants {
				t.Fatalf("the order %v parts a variant's builds", order)
			}
		}
		if slices.Sort(order); !slices.Equal(order, []int{0, 1, 2, 3, 4, 5}) {
			t.Fatalf("a round of %v", order)
		}
	}
	if slices.Min(firsts) < rounds/len(firsts)*2/3 {
		t.Errorf("the participants went first %v times", firsts)
	}
}
