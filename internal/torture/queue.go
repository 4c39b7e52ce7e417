package torture

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// queue is a scene in which callers line up, one by one, behind a holder.
type queue struct {
	holder  *method
	waiters []waiter
	ending  ending
	// pause is the time between arrivals.
	pause time.Duration
}

type waiter struct {
	*method
	quits bool
}

// ending is when the waiters that quit do so.
type ending int

const (
	quitDuringHold ending = iota
	// In these two, the release may be handing the lock to the one that quits.
	quitThenRelease
	releaseThenQuit
)

var endings = []ending{quitDuringHold, quitThenRelease, releaseThenQuit}

func (q queue) String() string {
	var calls []string
	for _, w := range q.waiters {
		calls = append(calls, w.name)
	}
	text := fmt.Sprintf("a %s held the lock", q.holder.role())
	if len(calls) == 0 {
		return text
	}
	return text + " and others called " + strings.Join(calls, ", then ")
}

// lineUp plays q. It demands that a try returns, that a waiter which is told to
// quit does so, that readers with no writer in their way share, and that
// everyone is served.
func (s *session) lineUp(u *subject, q queue) {
	if len(q.waiters) >= s.Capacity {
		return
	}
	s.Announce(q.String())
	var quitting, staying []*caller
	holder := s.start(u, 0, caller{method: q.holder, leaving: func(unlock func()) {
		if closed(s.over) {
			unlock()
			return
		}
		q.end(quitting, unlock)
	}})
	s.await(holder.returned)
	for i, w := range q.waiters {
		if !w.quits {
			staying = append(staying, s.start(u, i+1, caller{method: w.method}))
			s.pause(q.pause)
			continue
		}
		c := s.start(u, i+1, caller{method: w.method, quit: shortPause + 2*q.pause*time.Duration(len(q.waiters)-i)})
		close(c.leave)
		if w.kind == tries {
			s.Announce(fmt.Sprintf("%v: %s waits, where it must return at once", q, w.name))
			s.await(c.returned)
			s.Announce(q.String())
			continue
		}
		quitting = append(quitting, c)
		s.pause(q.pause)
	}

	story := q.String()
	if q.ending == quitDuringHold {
		for _, c := range quitting {
			s.Announce(fmt.Sprintf("%v: %s waits on, although it was cancelled or its time is up", q, c.name))
			c.cancel()
			s.await(c.gone)
		}
	}
	if len(quitting) > 0 {
		story += fmt.Sprintf(", and %s gave up", quitting[0].name)
	}
	onlyReaders := len(staying) < s.mostReaders && !slices.ContainsFunc(staying, func(c *caller) bool { return !c.reading })
	if onlyReaders && (q.ending == quitDuringHold || len(quitting) == 0) {
		if holder.reading {
			s.Announce(story + ": a reader is stranded, although only readers hold the lock or want it")
		} else {
			s.Announce(story + ": the writer left, and the readers that had waited do not share the lock")
			s.dismiss(holder)
		}
		for _, c := range staying {
			s.await(c.returned)
		}
	}
	s.Announce(story + ": the holder left, and a waiter is stranded")
	s.dismiss(slices.Concat(staying, []*caller{holder}, quitting)...)
	s.checkAtRest(u, "at rest after "+story)
}

// end makes the holder's release, as close as it can to the waiters' quitting.
func (q queue) end(quitting []*caller, unlock func()) {
	if q.ending != quitDuringHold && len(quitting) > 0 && quitting[0].kind == expires {
		const spread = 20 * time.Microsecond
		for due := quitting[0].began.Add(quitting[0].quit + rand.N(spread)); time.Now().Before(due); {
		}
	}
	if q.ending == releaseThenQuit {
		unlock()
	} else {
		defer unlock()
	}
	for _, c := range quitting {
		c.cancel()
	}
}

// checkTries calls each try on a held lock, alone and behind each kind of waiter.
func (s *session) checkTries(u *subject) {
	for _, try := range s.shape.quittersOf(tries) {
		for _, holder := range s.shape.modes() {
			s.timeTry(u, holder, try)
			for _, ahead := range s.shape.modes() {
				for _, pause := range []time.Duration{shortPause, longPause / 3} {
					s.lineUp(u, queue{holder: holder, waiters: []waiter{{ahead, false}, {try, true}}, pause: pause})
				}
			}
		}
	}
}

// timeTry fails a try that waits for a while before it gives up. One quick call
// acquits it, and so does a machine on which a nap and some yields are as slow.
func (s *session) timeTry(u *subject, holder, try *method) {
	const calls, slow, yields = 6, 4 * time.Millisecond, 200
	s.Announce(fmt.Sprintf("a %s held the lock: %s waits, where it must return at once", holder.role(), try.name))
	defer s.dismiss(s.hold(u, 0, holder))
	quickest := time.Hour
	for range calls {
		c := s.start(u, 1, caller{method: try, quit: 1})
		s.dismiss(c)
		if quickest = min(quickest, c.took); quickest < slow {
			return
		}
		start := time.Now()
		time.Sleep(shortPause)
		for i := 0; i < yields && time.Since(start) < c.took; i++ {
			s.pause(0)
		}
		if c.took < 2*time.Since(start) {
			return
		}
	}
	s.Fail("the quickest of %d calls of %s took %v", calls, try.name, quickest.Round(shortPause))
}

// checkQuitters has each method that can give up do so at the head, in the
// middle and at the tail of a queue.
func (s *session) checkQuitters(u *subject) {
	writer := waiter{s.shape.write, false}
	for _, m := range s.shape.quittersOf(cancels, expires) {
		quitter := waiter{m, true}
		for _, holder := range s.shape.modes() {
			if holder.reading && m.reading {
				s.lineUp(u, queue{holder, []waiter{writer, quitter, {holder, false}}, quitDuringHold, shortPause})
				continue
			}
			for _, behind := range s.shape.modes() {
				next := waiter{behind, false}
				s.lineUp(u, queue{holder, []waiter{quitter, next}, quitDuringHold, longPause})
				for _, waiters := range [][]waiter{{quitter, next, next}, {quitter, quitter, next}, {next, quitter, next}, {next, quitter}} {
					for _, ending := range endings {
						s.lineUp(u, queue{holder, waiters, ending, shortPause})
					}
				}
			}
		}
	}
}

func (s *session) randomQueue(random *rand.Rand) queue {
	modes, quitters := s.shape.modes(), s.shape.quitters
	q := queue{holder: Pick(random, modes...), ending: Pick(random, endings...), pause: Pick(random, 0, shortPause/4, shortPause)}
	for range 1 + random.IntN(4) {
		w := waiter{Pick(random, modes...), false}
		if len(quitters) > 0 && random.IntN(2) == 0 {
			w.method = Pick(random, quitters...)
			w.quits = w.kind == tries || random.IntN(4) > 0
		}
		q.waiters = append(q.waiters, w)
	}
	return q
}
