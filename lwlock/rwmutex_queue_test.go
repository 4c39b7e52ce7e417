package lwlock

import "testing"

// rwServedUntilBypass keeps the queue at its length, and counts those served before a bypass.
func rwServedUntilBypass(q *rwQueue) (n int) {
	for ; q.bindsNewcomers(); n++ {
		q.length.Add(1)
		q.served()
	}
	return n
}

func rwOvertakesUntilUnbound(q *rwQueue) (n int) {
	for ; q.bindsNewcomers(); n++ {
		q.overtaken()
	}
	return n
}

func TestRWMutexPutsOffBypassesOnlyAfterSeveralUselessOnes(t *testing.T) {
	var q rwQueue
	q.length.Store(80)
	for i, bypass := range []struct {
		busy   bool
		served int
	}{{true, 11}, {false, 11}, {false, 11}, {false, 11}, {false, 11}, {false, 11}, {false, 58}, {false, 58}, {true, 11}, {false, 11}} {
		q.endBypass(bypass.busy)
		if served := rwServedUntilBypass(&q); served != bypass.served {
			t.Errorf("after bypass %d, %d were served, want %d", i, served, bypass.served)
		}
	}
}

func TestRWMutexUnbindsALongQueueSoonOnlyIfBypassesPay(t *testing.T) {
	for _, c := range []struct{ length, short, long int }{{4, 513, 513}, {48, 43, 256}, {2000, 2, 256}} {
		var short, long rwQueue
		short.length.Store(int32(c.length))
		long.length.Store(int32(c.length))
		short.endBypass(true)
		long.putOffBypasses()
		if s, l := rwOvertakesUntilUnbound(&short), rwOvertakesUntilUnbound(&long); s != c.short || l != c.long {
			t.Errorf("%d queued: unbound after %d overtakes with short holds and %d with long, want %d and %d", c.length, s, l, c.short, c.long)
		}
	}
}
