package torture

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// Explorer is what a test's T becomes under atomstress explore, which then runs
// the whole test once for each schedule.
type Explorer interface {
	// ExploreProgram calls program only in the schedules that are spent on it.
	ExploreProgram(name string, program func())
	// ExploreActors runs each on a goroutine, and waits for them all.
	ExploreActors(actors ...func())
	// ExploreQuietly runs f with no trace, and with no choices while it has no company.
	ExploreQuietly(f func())
	// ExploreNote adds to what the report names as beyond its reach.
	ExploreNote(what string)
	Errorf(format string, args ...any)
}

// script is a small program on one lock. It has what each actor does in turn.
type script struct {
	name   string
	actors [][]move
	plot   plot
}

// move is one use of the lock. Unless it quits, it goes on until it has the lock.
type move struct {
	*method
	quits bool
}

// plot is what a script demands beyond exclusion and an end.
type plot string

const (
	// The first actor has the lock before the others start, and keeps it until they have ended.
	heldThroughout plot = "-while-held"
	// The readers wait for each other inside the lock. A writer, which comes first, has it before they start.
	readersMeet plot = "-sharing"
	// Each call takes the next key.
	manyKeys plot = "-keys"
)

// briefWait is short enough for explore to let it end at any step.
const briefWait = 20 * time.Microsecond

// scriptsFor lists the programs for a type of lock, the smallest first.
func scriptsFor(s *shape) (scripts []script) {
	type moves = []move
	add := func(plot plot, actors ...moves) {
		var names []string
		for _, actor := range actors {
			if slices.Contains(actor, move{}) {
				return // The lock has no readers.
			}
			var calls []string
			for _, m := range actor {
				if calls = append(calls, m.name); m.quits && (m.method == s.write || m.method == s.read) {
					calls[len(calls)-1] += "-quitting"
				}
			}
			names = append(names, strings.Join(calls, "+"))
		}
		scripts = append(scripts, script{strings.Join(names, ",") + string(plot), actors, plot})
	}
	write, read := move{method: s.write}, move{method: s.read}
	w, r := moves{write}, moves{read}
	ways := moves{write, read}
	for _, m := range s.quitters {
		ways = append(ways, move{m, true})
	}
	quitters := ways[2:]
	for i, first := range ways {
		for _, second := range ways[i:] {
			add("", moves{first}, moves{second})
		}
	}
	add(readersMeet, r, r)
	for _, q := range quitters {
		add(heldThroughout, w, moves{q})
		add("", moves{q, write}, w)
		if !q.reading {
			add(heldThroughout, r, moves{q})
		}
	}
	add("", moves{write, write}, moves{write, write})
	add("", moves{write, read}, moves{read, write})
	add(manyKeys, moves{write, write}, moves{write, write})

	add("", w, w, w)
	add("", w, w, r)
	add("", w, r, r)
	add(readersMeet, w, r, r)
	add(manyKeys, w, w, w)
	for _, q := range quitters {
		add("", w, moves{q}, w)
		add("", w, moves{q}, r)
		if !q.reading {
			add(heldThroughout, r, moves{q}, r)
		}
	}
	return scripts
}

// repertoires outlive a schedule, since reflection would take longer than the rest of it.
// Only one goroutine runs at a time under the explorer.
var repertoires = map[[2]reflect.Type]repertoire{}

type repertoire struct {
	shape   *shape
	scripts []script
	note    string
}

func repertoireFor(u *subject) (repertoire, error) {
	var types [2]reflect.Type
	if first := u.handle(0).value; first.IsValid() {
		types = [2]reflect.Type{first.Type(), u.keyType}
	}
	known, ok := repertoires[types]
	if ok {
		return known, nil
	}
	if _, err := u.build(); err != nil {
		return known, err
	}
	known = repertoire{shape: u.shape, scripts: scriptsFor(u.shape)}
	unused := slices.Clone(u.shape.untested)
	for _, m := range u.shape.candidates {
		unused = append(unused, m.name)
	}
	if len(unused) > 0 {
		known.note = "methods that may take the lock, and were not called: " + strings.Join(unused, ", ")
	}
	repertoires[types] = known
	return known, nil
}

// ExploreLock hands small programs on the recipe's locks to atomstress explore.
func ExploreLock(e Explorer, r *Recipe, capacity int) {
	u := &subject{Recipe: r, newHandle: r.newLock()}
	known, err := repertoireFor(u)
	if err != nil {
		e.Errorf("locktest: %v", err)
	}
	if known.note != "" {
		e.ExploreNote(known.note)
	}
	var s *script
	perform := func() {
		if u == nil {
			u = &subject{Recipe: r, newHandle: r.newLock()}
		}
		(&stage{Explorer: e, script: s, subject: u, holders: make([]int64, len(r.keys))}).perform(known.shape.write)
		u = nil
	}
	for i := range known.scripts {
		if s = &known.scripts[i]; len(s.actors) <= capacity && (s.plot != manyKeys || len(r.keys) > 1) {
			e.ExploreProgram(s.name, perform)
		}
	}
}

// stage is one performance of a script.
type stage struct {
	Explorer
	*script
	*subject
	// holders weighs those who hold each key.
	holders []int64
	// held is done once the first actor has the lock, and company once those that it or a reader waits for have come.
	held, company sync.WaitGroup
}

func (s *stage) perform(write *method) {
	leads := s.plot == heldThroughout || s.plot == readersMeet && !s.actors[0][0].reading
	if leads {
		s.held.Add(1)
		s.company.Add(len(s.actors) - 1)
	} else if s.plot == readersMeet {
		s.company.Add(len(s.actors))
	}
	var actors []func()
	c := call{wait: briefWait}
	for i, moves := range s.actors {
		h := s.handle(i)
		if c.ctx == nil && slices.ContainsFunc(moves, func(m move) bool { return m.quits && m.kind == cancels }) {
			ctx, cancel := context.WithCancel(context.Background())
			c.ctx, actors = ctx, append(actors, func() { cancel() }) // which comes last
		}
		actors = slices.Insert(actors, i, func() {
			if leads && i > 0 {
				s.held.Wait()
			}
			for n, m := range moves {
				s.act(h, m, c, i, n)
			}
			if s.plot == heldThroughout && i > 0 {
				s.company.Done()
			}
		})
	}
	s.ExploreActors(actors...)
	// The lock must be free again.
	for _, key := range s.keys[:min(2, len(s.keys))] {
		s.handle(0).take(write, key)()
	}
}

func (s *stage) act(h *handle, m move, c call, actor, nth int) {
	key := 0
	if s.plot == manyKeys {
		key = (actor + nth) % 2
	}
	var unlock func()
	if c.key = s.keys[key]; !m.quits {
		unlock = h.take(m.method, c.key)
	} else if release, ok := h.attempt(m.method, c); ok {
		unlock = release
	} else {
		return
	}
	switch others := s.holders[key]; {
	case others >= writerWeight:
		s.Errorf("broken exclusion: %s got in while a writer held the lock", m.name)
	case others > 0 && !m.reading:
		s.Errorf("broken exclusion: %s got in while a reader held the lock", m.name)
	}
	s.holders[key] += m.weight()
	switch {
	case s.plot == readersMeet && m.reading:
		s.company.Done()
		s.company.Wait()
	case s.plot == readersMeet:
		s.held.Done()
	case s.plot == heldThroughout && actor == 0:
		s.held.Done()
		s.company.Wait()
	}
	runtime.Gosched() // while holding the lock
	s.holders[key] -= m.weight()
	unlock()
}
