package harness

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/atomstress/atomstress/results"
)

// Load has operations arrive at random times, where otherwise each worker starts
// one as soon as it has finished the last.
//
// Such a slice stands alone. Its lead builds up the usual backlog, and the operations
// that are due inside its window count, however late they end. Arrivals go on after the
// window until every worker has caught up, which under too great a load never happens.
// So nothing is carried over, and the time between slices adds no backlog.
type Load struct {
	// Rate is in operations a second, over all workers.
	Rate float64 `json:"rate"`
	// Seed picks the times. It is the same for all the slices of a round.
	Seed uint64 `json:"seed"`
}

// limit is when the workers of a slice with a load stop trying to catch up.
func (o Order) limit() time.Duration { return 2 * o.End() }

// stream is one worker's arrivals: one in every stride of a Poisson process. Each worker
// draws its own, since a shared queue would be a contended word of the harness's.
type stream struct {
	source rand.PCG
	// gap is the mean nanoseconds between the events of the process, and at the last of them.
	gap, at float64
	stride  int
}

// stream returns the process with that number, which has one part in so many of the load.
// Of the workers that share it, this one takes the given turn.
func (l Load) stream(number, parts, turn, sharers int) *stream {
	s := &stream{gap: 1e9 * float64(parts) / l.Rate, stride: turn + 1}
	s.source.Seed(l.Seed, rand.NewPCG(uint64(number), l.Seed).Uint64())
	s.advance()
	s.stride = sharers
	return s
}

func (s *stream) due() time.Duration { return time.Duration(s.at) }

func (s *stream) advance() {
	for range s.stride {
		s.at -= s.gap * math.Log(float64(s.source.Uint64()>>11+1)/(1<<53))
	}
}

// responder is a worker and its surroundings, as [respond] needs them. Times count from
// the start of the slice.
type responder interface {
	now() time.Duration
	// idle returns at the given time or soon after, and says when.
	idle(until time.Duration) time.Duration
	// excuse returns how much of the time from due to woke was only the lateness of a
	// timer, or else for how long something outside had stopped the idle worker.
	excuse(due, woke time.Duration) (late, stopped time.Duration)
	// operate does one operation, of a worker that runs so much later than it should.
	// It returns when that ended, and where to count it or nil if it gave up.
	operate(excused time.Duration) (ended time.Duration, times *buckets)
	// caughtUp tells the other workers so, and allCaughtUp reports that all have said it.
	caughtUp()
	allCaughtUp() bool
	// unserved returns where to count the operations that were never started.
	unserved() *buckets
}

// buckets counts response times, by [results.BucketOf].
type buckets [results.Buckets]uint64

// respond is the loop of a slice with a load. After the window, a worker that waits looks
// up once in every poll to see whether the slice is over.
func respond(o Order, arrivals *stream, w responder, poll time.Duration) (t tally) {
	const longestIdle = 100 * time.Millisecond // so that the watchdog sees progress
	at, end, limit := w.now(), o.End(), o.limit()
	t.started, t.finished = at, true
	behind := true
	var excused time.Duration
	for at < limit && (behind || !w.allCaughtUp()) {
		due := arrivals.due()
		if at < due {
			if at < end || !behind {
				at = w.idle(min(due, at+longestIdle, max(at, end)+poll))
			}
			if behind && min(at, due) >= end {
				behind = false
				w.caughtUp()
			}
			if at >= due {
				// Its arrivals stand still meanwhile, as in a pause, or they would come in a burst.
				var stopped time.Duration
				excused, stopped = w.excuse(due, at)
				arrivals.at += float64(stopped)
				t.stoodStill += max(0, min(due+stopped, end)-max(due, o.Lead))
			}
			continue
		}
		// A worker that woke late stays as late until it next has nothing to do.
		excused = min(excused, at-due)
		var times *buckets
		if at, times = w.operate(excused); times == nil {
			break
		}
		if o.Lead <= due && due < end {
			times[results.BucketOf(at-excused-due)]++
		}
		if t.total++; o.Lead <= at && at < end {
			t.inside++
		}
		arrivals.advance()
	}
	t.stopped = at
	countUnserved(w, max(o.Lead, arrivals.due()), end, at, arrivals.gap*float64(arrivals.stride))
	return t
}

// countUnserved counts the operations that were due from one time to another as if they
// had been done at a third. They are spread evenly, as there can be too many to draw.
func countUnserved(w responder, from, to, at time.Duration, gap float64) {
	if from >= to {
		return
	}
	const steps = 256
	times, all := w.unserved(), uint64(math.Ceil(float64(to-from)/gap))
	for i := range uint64(steps) {
		due := to - (to-from)*time.Duration(2*i+1)/(2*steps)
		times[results.BucketOf(at-due)] += all*(i+1)/steps - all*i/steps
	}
}

// The least window and lead of a slice with a load.
const ShortestWindow, ShortestLead = 100 * time.Millisecond, 20 * time.Millisecond

// allowForLoad makes the lead long against the time in which a backlog forms, and the
// window against that, the workload's freezes and the time between arrivals.
func (p Trial) allowForLoad(t *results.Timing, flatOut, seen Outcome) {
	const (
		// samples, in six runs, are enough for a p99.9.
		samples = 2000
		// A freeze in so small a share of the time can just reach the p99.9.
		leastShare = 0.001
		nearest    = 0.05
	)
	t.FlatOut = math.Round(flatOut.Rate())
	used := p.Load / max(1, flatOut.Rate())
	// A queue forgets how it began in about this time, which grows as the load nears the limit.
	settling := float64(p.Workers) / max(1, flatOut.Rate()) / math.Pow(max(nearest, math.Abs(1-used)), 2)
	window, lead := max(samples/p.Load, 10*settling), 2*settling
	if share := p.stalledShare(seen); share > leastShare+seen.Loss.Share && 2*seen.Stalls.Count < seen.Total {
		freeze := seen.Stalls.typical().Seconds()
		// A window need not hold a rare freeze, which counts rightly over all the runs.
		window, lead = max(window, 10*freeze, min(2*freeze/share, 0.5)), max(lead, 2*freeze)
		t.Cycle = max(t.Cycle, min(p.Watch/2, seconds(freeze/share)))
	}
	t.Slice = max(t.Slice, seconds(min(window, longestSlice.Seconds())))
	t.Lead = max(t.Lead, ShortestLead, seconds(min(lead, p.Watch.Seconds()/4)))
}

func seconds(s float64) time.Duration { return time.Duration(s * 1e9) }

// loadedSeries is [seriesOf] for a participant with a load. Its rate is the load's, and has no trend.
func loadedSeries(rounds []round, participant, workers int, load float64) results.Series {
	// The loop itself takes about a tenth of this for each operation.
	const closest = 500e-9
	s := results.Series{Response: new(results.Response), Doubts: lossDoubts(rounds, participant)}
	for _, r := range rounds {
		o := &r[participant]
		s.Ops, s.NS = append(s.Ops, o.Ops), append(s.NS, int64(o.Time))
		s.Response.Add(o.Response)
	}
	if float64(workers)/load < closest {
		s.Doubts = append(s.Doubts, "arrivals so close that timing them adds to the load")
	}
	return s
}
