package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func searchGrid(t *testing.T, seed uint64, noise float64, sizes []int, cost func(setting) float64) found {
	random := rand.New(rand.NewPCG(seed, 1))
	held := 0
	got, err := search{Sizes: sizes, Field: 24, Random: random, Race: func(settings []setting) (scores []float64, _ float64, _ error) {
		if held++; held > races || len(settings) > 24 {
			t.Fatalf("race %d has %d settings", held, len(settings))
		}
		for _, s := range settings {
			scores = append(scores, noise*random.NormFloat64()-math.Log(cost(s)))
		}
		return scores, noise, nil
	}}.run()
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestItLandsInTheValley(t *testing.T) {
	const seeds = 200
	square := func(x int, scale float64) float64 { return float64(x*x) / scale / scale }
	for name, c := range map[string]struct {
		knobs int
		cost  func(s, best setting) float64
	}{
		"steep":     {1, func(s, best setting) float64 { return 1 + square(s[0]-best[0], 30) }},
		"shallow":   {1, func(s, best setting) float64 { return 1 + square(s[0]-best[0], 100) }},
		"pointed":   {1, func(s, best setting) float64 { return 1 + math.Abs(float64(s[0]-best[0]))/100 }},
		"two knobs": {2, func(s, best setting) float64 { return 1 + square(s[0]-best[0], 50) + square(s[1]-best[1], 50) }},
	} {
		misses := 0
		for seed := range uint64(seeds) {
			best := setting{int(seed*37) % 200, int(seed*91) % 200}[:c.knobs]
			got := searchGrid(t, seed, 0.007, slices.Repeat([]int{200}, c.knobs), func(s setting) float64 { return c.cost(s, best) })
			for knob := range best {
				if off := got.Winner[knob] - best[knob]; max(off, -off) > 8 {
					misses++
					break
				}
			}
		}
		if t.Logf("%s: %d of %d searches missed by over 4%%", name, misses, seeds); misses > seeds/20 {
			t.Fail()
		}
	}
}

func TestItPicksAPeakAndNotThePassBetweenTwo(t *testing.T) {
	cost := func(s setting) float64 {
		return 1 + float64(min(math.Abs(float64(s[0]-40)), math.Abs(float64(s[0]-160))))/50
	}
	for seed := range uint64(50) {
		if got := searchGrid(t, seed, 0.007, []int{200}, cost); cost(got.Winner) > 1.1 {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
}

func TestItKeepsToWhatMayWin(t *testing.T) {
	limited := func(s setting) float64 {
		if s[0] > 120 || s[1] == 1 {
			return math.Inf(1)
		}
		return 2 - float64(s[0])/200
	}
	if got := searchGrid(t, 1, 0.002, []int{200, 3}, limited); got.Winner[0] < 110 || math.IsInf(limited(got.Winner), 1) {
		t.Errorf("%+v", got)
	}
	if got := searchGrid(t, 1, 0, []int{5}, func(setting) float64 { return math.Inf(1) }); got.Winner != nil {
		t.Errorf("%+v", got)
	}
}

func TestAFlatGridIsAllAsGood(t *testing.T) {
	if got := searchGrid(t, 1, 0.002, []int{200}, func(setting) float64 { return 1 }); got.Low[0] > 10 || got.High[0] < 190 {
		t.Errorf("%+v", got)
	}
}

func TestNoiseLeavesOutWhatRunsShare(t *testing.T) {
	const runs, jitter = 4, 0.02
	random := rand.New(rand.NewPCG(1, 2))
	rates := make([][]float64, 300)
	for i := range rates {
		for run := range runs {
			rates[i] = append(rates[i], float64((i+1)*(run+1))*math.Exp(jitter*random.NormFloat64()))
		}
	}
	if got, want := pooledNoise(rates), jitter/math.Sqrt(runs); math.Abs(got/want-1) > 0.1 {
		t.Errorf("got %v, want %v", got, want)
	}
}
