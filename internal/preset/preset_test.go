package preset

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/results"
)

func TestOnlyThePresetThatAsksGetsLongSlices(t *testing.T) {
	for _, c := range []struct {
		presets, scenario string
		want              time.Duration
	}{{"futex-list,clock-batch", "bufstate", 100 * time.Millisecond}, {"futex-list,clock-batch", "lwlock", 0}, {"buffer-word", "bufstate", 0}} {
		if got := MinSlice(results.Plan{Preset: c.presets}, c.scenario); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
