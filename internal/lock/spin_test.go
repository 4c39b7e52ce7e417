package lock

import (
	"testing"
	"time"

	"github.com/atomstress/atomstress/atomics"
)

func TestSleepsGrowThenStartOver(t *testing.T) {
	var spin Spin
	for i, ms := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1, 2} {
		if got := spin.nextSleep(1); got != ms*time.Millisecond {
			t.Fatalf("sleep %d lasts %v, want %d ms", i, got, ms)
		}
	}
}

func TestTheThousandAndFirstSleepIsFatal(t *testing.T) {
	var spin Spin
	for range 1000 {
		spin.nextSleep(0.5)
	}
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	spin.nextSleep(0.5)
}

func TestSpinsPerDelayAdapts(t *testing.T) {
	for _, c := range []struct{ configured, delays, want int }{
		{0, 0, 200}, {950, 0, 1000}, {5000, 0, 1000}, {20, 19, 120}, {20, 20, 19}, {10, 10, 10}, {-3, 9, 110},
	} {
		var s Self[atomics.Tuned]
		var spin Spin
		InitSelf[atomics.Tuned](&s, true, false, false, c.configured, 1)
		for range c.delays {
			SpinDelay[atomics.Tuned](&s, &spin)
		}
		if FinishSpin(&s, &spin); s.spinsPerDelay != c.want {
			t.Errorf("%+v: got %d", c, s.spinsPerDelay)
		}
	}
}
