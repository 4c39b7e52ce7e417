package model

import (
	"strings"

	"github.com/atomstress/atomstress/lwlock"
)

// The bounds on preemptions for three workers. A page miss is some sixty steps
// long, and one more preemption would take minutes.
const (
	preemptions         = 3
	preemptionsWithMiss = 2
)

// A case is written as its workers' programs with commas between, and a program
// as its calls with plus signs between.
var calls = map[string]Call{
	"x":        {Kind: Acquire, Mode: lwlock.Exclusive},
	"s":        {Kind: Acquire, Mode: lwlock.Shared},
	"tryx":     {Kind: Conditional, Mode: lwlock.Exclusive},
	"trys":     {Kind: Conditional, Mode: lwlock.Shared},
	"waitx":    {Kind: OrWait, Mode: lwlock.Exclusive},
	"waits":    {Kind: OrWait, Mode: lwlock.Shared},
	"var":      {Kind: WaitVar},
	"publish":  {Kind: Publish},
	"announce": {Kind: Announce, Target: 1},
	"listen":   {Kind: Listen, Target: 0},
	"stray":    {Kind: Stray, Target: 1},
	"splitx":   {Kind: Split, Mode: lwlock.Exclusive},
	"splits":   {Kind: Split, Mode: lwlock.Shared},
	"spinlock": {Kind: Spinlock},
	"bit":      {Kind: OwnBit},
	"add":      {Kind: Add},

	"pin":       {Kind: Repin, Direct: true},
	"header":    {Kind: Header, Direct: true},
	"look":      {Kind: Visit, Mode: lwlock.Shared, Direct: true},
	"change":    {Kind: Visit, Mode: lwlock.Exclusive, Direct: true},
	"hint":      {Kind: Hint, Direct: true},
	"upgrade":   {Kind: Upgrade, Direct: true},
	"lookleave": {Kind: Visit, Mode: lwlock.Shared, Direct: true, Together: true},
	"hintleave": {Kind: Hint, Direct: true, Together: true},
	"flush":     {Kind: WriteOut, Direct: true},
	"clean":     {Kind: Cleanup, Direct: true},
	"tryclean":  {Kind: TryCleanup, Direct: true},
	"signal":    {Kind: StraySignal, Target: 0},

	"read0":  {Kind: Repin, Target: 0},
	"read1":  {Kind: Repin, Target: 1},
	"read2":  {Kind: Repin, Target: 2},
	"read3":  {Kind: Repin, Target: 3},
	"write0": {Kind: Visit, Mode: lwlock.Exclusive, Target: 0},
}

// pairs returns every way to give two workers one of the calls each.
func pairs(names ...string) (scripts []string) {
	for i, first := range names {
		for _, second := range names[i:] {
			scripts = append(scripts, first+","+second)
		}
	}
	return scripts
}

// allCases returns the whole suite, with the cases of two workers first.
func allCases() []testCase {
	var two, three []testCase
	add := func(setup Setup, scripts ...string) {
		for _, script := range scripts {
			if c := newCase(setup, script); len(c.Programs) == 2 {
				two = append(two, c)
			} else {
				three = append(three, c)
			}
		}
	}

	// Between them these three have every shape of loop, and every site without one.
	shapes := []string{"tuned", "hoisted", "reread"}
	lockPairs := append(pairs("x", "s", "tryx", "trys", "waitx", "waits", "var", "publish"), "announce,listen", "stray+x,x", "x+stray,x")
	for _, strategy := range shapes {
		add(Setup{Strategy: strategy}, lockPairs...)
		add(Setup{Strategy: strategy}, "x,x,x", "x,s,s")
		add(Setup{Strategy: strategy, Config: lwlock.Config{AddByStrategy: true}}, "add,add", "bit,bit", "x,x", "x,s", "add,add,add")
	}
	for _, config := range []lwlock.Config{
		{},
		{ThreeStateDequeue: true},
		{SharedByAdd: true},
		{QuietRefusal: true},
		{SpinBeforeQueue: 1},
		{WakeOnce: true},
		{ThreeStateDequeue: true, SharedByAdd: true, QuietRefusal: true, SpinBeforeQueue: 1, WakeOnce: true},
	} {
		setup := Setup{Strategy: "tuned", Config: config}
		if config != (lwlock.Config{}) {
			add(setup, lockPairs...)
			add(setup, "x,x,x", "x,s,s")
		}
		add(setup, "x+x,x", "x+s,s", "s+x,x", "x,x,s", "x,s,waitx", "x,x,var", "publish,var,s", "x,x,stray", "x,s,tryx")
	}
	add(Setup{Strategy: "tuned"}, "spinlock+spinlock,spinlock", "spinlock,spinlock,spinlock")

	for _, strategy := range []string{"hoisted", "reread"} {
		resident := Setup{Strategy: strategy, Buffers: 1, Resident: 1, Pages: 1}
		add(resident, "pin,pin", "pin,header", "header,header", "clean,pin", "clean,header", "pin,pin,header", "clean,pin,pin")
	}
	resident := Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 1}
	add(resident, "change,header", "change,look", "hint,hint", "hint+flush,hint", "change+flush,pin", "clean,look", "tryclean,look",
		"clean,clean", "clean,signal+pin", "clean,clean,pin", "hint,flush,flush")
	add(Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 3}, "read0,read1", "read1,read1", "read1,read2", "write0,read1", "read0,read1,read1")
	add(Setup{Strategy: "hoisted", Buffers: 2, Pages: 3}, "read2,read2,add") // empty, so the free list runs
	addVersions(add, lockPairs)
	addProposals(add)
	addCombined(add)
	return append(two, three...)
}

func newCase(setup Setup, script string) testCase {
	c := testCase{Setup: setup, Preemptions: unbounded}
	c.Name = strings.Join(append([]string{setup.Strategy}, setup.Flags()...), "+") + "/" + script
	for text := range strings.SplitSeq(script, ",") {
		var program []Call
		for name := range strings.SplitSeq(text, "+") {
			call, ok := calls[name]
			if !ok {
				panic("model: no call is named " + name)
			}
			program = append(program, call)
		}
		c.Programs = append(c.Programs, program)
	}
	if len(c.Programs) > 2 {
		c.Preemptions = preemptions
		if setup.Pages > setup.Resident {
			c.Preemptions = preemptionsWithMiss
		}
	}
	return c
}

var master = lwlock.Config{PostgresMaster: true}

// addVersions adds the cases of the later layouts of the lock's word: alone, and
// under each option that reads or writes the word in a way of its own.
func addVersions(add func(Setup, ...string), lockPairs []string) {
	for _, version := range []lwlock.Config{{Postgres18: true}, master} {
		plain := Setup{Strategy: "tuned", Config: version}
		add(plain, lockPairs...)
		add(plain, "x+x,x", "x,x,s", "x,s,waitx", "publish,var,s", "splitx,splitx", "splitx,splits", "splits,splitx")

		loop, futex, byAdd, once := plain, plain, plain, plain
		loop.Strategy, futex.Config.SleepOnList, byAdd.Config.SharedByAdd = "hoisted", true, true
		once.Config.WakeOnce, once.Config.QuietRefusal, once.Config.SpinBeforeQueue = true, true, 1
		for _, setup := range []Setup{loop, futex, byAdd, once} {
			add(setup, "x,x", "x,s", "publish,var", "announce,listen")
		}
		add(futex, "x,x,x")
		add(byAdd, "x,s,s")
		add(once, "x,x,x")
	}
}

// addProposals adds the cases of the changes that have been proposed to PostgreSQL.
func addProposals(add func(Setup, ...string)) {
	// Workers 0 and 2 read through the first sub-lock, and worker 1 through the second.
	add(Setup{Strategy: "tuned"}, "splitx,splitx", "splitx,splits", "splits,splitx", "splits,splits,splitx")

	futex := Setup{Strategy: "tuned", Config: lwlock.Config{SleepOnList: true}}
	add(futex, "x,x", "x,s", "x,waitx", "publish,var", "announce,listen", "x,x,x")
	futex.Strategy = "hoisted"
	add(futex, "x,s")

	add(Setup{Strategy: "hoisted", Buffers: 2, Resident: 2, Pages: 4, ClockBatch: 3}, "read2,read3,add")
	add(Setup{Strategy: "tuned", Combined: true, Config: master, Buffers: 2, Resident: 2, Pages: 4, ClockBatch: 3}, "read2,read3,add")
}

// addCombined adds the cases of the 64-bit buffer word.
func addCombined(add func(Setup, ...string)) {
	// A fetch-or whose result is used is a loop under every strategy.
	resident := Setup{Strategy: "tuned", Combined: true, Buffers: 1, Resident: 1, Pages: 1}
	add(resident, "pin,pin", "pin,header", "header,header", "change,header", "change,change", "change,look", "change,lookleave",
		"change,hintleave", "hint,hint", "hint,look", "upgrade,upgrade", "upgrade,hintleave", "hint+flush,upgrade",
		"clean,pin", "clean,header", "clean,lookleave", "clean,clean", "clean,signal+pin", "tryclean,look",
		"lookleave,hintleave,hintleave", "change,hintleave,lookleave", "clean,pin,pin")
	resident.Strategy = "reread"
	add(resident, "change,lookleave", "clean,pin")
	add(Setup{Strategy: "tuned", Combined: true, Buffers: 1, Resident: 1, Pages: 3}, "read0,read1", "write0,read1")
}
