package sched

// ExploreProgram is how locktest has a small program searched by itself.
func (t *T) ExploreProgram(name string, program func()) {
	if _, wanted := t.enter(name, true); wanted {
		t.visit.helpers++ // The test's own goroutine only sets it up.
		program()
	}
}

// ExploreActors has no scheduling points of its own, which would only repeat schedules.
func (t *T) ExploreActors(actors ...func()) {
	g, left := scheduled(), len(actors)
	var ended vector
	for _, actor := range actors {
		g.spawn(func() {
			defer func() {
				left--
				running.release(&ended)
			}()
			actor()
		})
	}
	g.block(op{name: waitsForChildren}, func() bool { return left == 0 })
	g.acquire(ended)
}

// ExploreQuietly runs f with no trace, and with no choices while it has no company.
func (t *T) ExploreQuietly(f func()) {
	g := scheduled()
	defer func(before bool) { g.quiet = before }(g.quiet)
	g.quiet = true
	f()
}

// ExploreSteps returns how many steps the calling goroutine has taken.
func (t *T) ExploreSteps() int { return scheduled().steps }

// ExploreNote names something that locktest leaves out.
func (t *T) ExploreNote(what string) { scheduled().w.uncontrolled[what] = true }
