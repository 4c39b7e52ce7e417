package tune

import (
	"math"

	"github.com/montanaflynn/stats"
)

// pooledNoise returns the standard error of one setting's score, given each setting's rate
// in each run of a race. What a run did to all settings alike is not noise. It pools
// the settings, since each has too few runs to tell its own.
func pooledNoise(rates [][]float64) float64 {
	var residuals [][]float64
	for _, runs := range rates {
		logs := make(stats.Float64Data, len(runs))
		for i, rate := range runs {
			logs[i] = math.Log(rate)
		}
		if mean, _ := logs.Mean(); !math.IsInf(mean, 0) && len(runs) == len(rates[0]) {
			for i := range logs {
				logs[i] -= mean
			}
			residuals = append(residuals, logs)
		}
	}
	if len(residuals) < 2 || len(rates[0]) < 2 {
		return 0
	}
	squares, runs := 0.0, len(rates[0])
	for run := range runs {
		column := make(stats.Float64Data, len(residuals))
		for i := range column {
			column[i] = residuals[i][run]
		}
		variance, _ := column.SampleVariance()
		squares += variance
	}
	return math.Sqrt(squares / float64(runs-1) / float64(runs))
}
