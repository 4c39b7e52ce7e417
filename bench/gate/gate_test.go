package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func TestRateHasExactBounds(t *testing.T) {
	for k, want := range map[int]string{0: "0 of 100 (0.0% to 3.6%)", 2: "2 of 100 (0.2% to 7.0%)", 100: "100 of 100 (96.4% to 100.0%)"} {
		if got := rate(k, 100); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// losing makes up a result in which one variant, at one worker count, has lost a tenth.
func losing(variant string, workers int) *results.Result {
	s := testutil.Small(2)
	rate := s.Rate
	s.Rate = func(p results.Point, v string) float64 {
		if v == variant && p.Workers == workers {
			return 0.9 * rate(p, v)
		}
		return rate(p, v)
	}
	return s.Result()
}

func TestOnlyTheSlowedCellCountsAsCaught(t *testing.T) {
	var got tally
	for _, new := range []*results.Result{losing("", 0), losing(slowedVariant, slowedWorkers), losing(slowedVariant, 8), {}} {
		var printed bytes.Buffer
		var d compare.Document
		if err := errors.Join(compare.WriteJSON(&printed, compare.Results(testutil.Small(1).Result(), new, compare.Options{})), json.Unmarshal(printed.Bytes(), &d)); err != nil {
			t.Fatal(err)
		}
		got.add(experiment{code: "slower"}, d)
	}
	if want := (tally{checks: 4, passed: 1, caught: 1, mistaken: 1, unjudged: 1}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBenchstatTakesASlowDayForALoss(t *testing.T) {
	s := testutil.Small(1)
	s.Drift = 0
	old, rate := s.Result(), s.Rate
	s.Rate = func(p results.Point, variant string) float64 { return 0.9 * rate(p, variant) }
	if loss := benchstatLoss(old, s.Result()); math.Abs(loss-0.1) > 0.001 {
		t.Errorf("a loss of %g", loss)
	}
}
