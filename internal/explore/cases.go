package explore

import (
	"strings"

	"github.com/atomstress/atomstress/internal/trial"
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
var calls = map[string]trial.Call{
	"x":        {Kind: trial.Acquire, Mode: lwlock.Exclusive},
	"s":        {Kind: trial.Acquire, Mode: lwlock.Shared},
	"tryx":     {Kind: trial.Conditional, Mode: lwlock.Exclusive},
	"trys":     {Kind: trial.Conditional, Mode: lwlock.Shared},
	"waitx":    {Kind: trial.OrWait, Mode: lwlock.Exclusive},
	"waits":    {Kind: trial.OrWait, Mode: lwlock.Shared},
	"var":      {Kind: trial.WaitVar},
	"publish":  {Kind: trial.Publish},
	"announce": {Kind: trial.Announce, Target: 1},
	"listen":   {Kind: trial.Listen, Target: 0},
	"stray":    {Kind: trial.Stray, Target: 1},
	"spinlock": {Kind: trial.Spinlock},
	"bit":      {Kind: trial.OwnBit},
	"add":      {Kind: trial.Add},

	"pin":      {Kind: trial.Repin, Direct: true},
	"header":   {Kind: trial.Header, Direct: true},
	"look":     {Kind: trial.Visit, Mode: lwlock.Shared, Direct: true},
	"change":   {Kind: trial.Visit, Mode: lwlock.Exclusive, Direct: true},
	"hint":     {Kind: trial.Hint, Direct: true},
	"flush":    {Kind: trial.WriteOut, Direct: true},
	"clean":    {Kind: trial.Cleanup, Direct: true},
	"tryclean": {Kind: trial.TryCleanup, Direct: true},
	"signal":   {Kind: trial.StraySignal, Target: 0},

	"read0":  {Kind: trial.Repin, Target: 0},
	"read1":  {Kind: trial.Repin, Target: 1},
	"read2":  {Kind: trial.Repin, Target: 2},
	"write0": {Kind: trial.Visit, Mode: lwlock.Exclusive, Target: 0},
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

// Cases returns the whole suite, with the cases of two workers first.
func Cases() []Case {
	var two, three []Case
	add := func(setup trial.Setup, scripts ...string) {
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
		add(trial.Setup{Strategy: strategy}, lockPairs...)
		add(trial.Setup{Strategy: strategy}, "x,x,x", "x,s,s")
		add(trial.Setup{Strategy: strategy, Config: lwlock.Config{AddByStrategy: true}}, "add,add", "bit,bit", "x,x", "x,s", "add,add,add")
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
		setup := trial.Setup{Strategy: "tuned", Config: config}
		if config != (lwlock.Config{}) {
			add(setup, lockPairs...)
			add(setup, "x,x,x", "x,s,s")
		}
		add(setup, "x+x,x", "x+s,s", "s+x,x", "x,x,s", "x,s,waitx", "x,x,var", "publish,var,s", "x,x,stray", "x,s,tryx")
	}
	add(trial.Setup{Strategy: "tuned"}, "spinlock+spinlock,spinlock", "spinlock,spinlock,spinlock")

	for _, strategy := range []string{"hoisted", "reread"} {
		resident := trial.Setup{Strategy: strategy, Buffers: 1, Resident: 1, Pages: 1}
		add(resident, "pin,pin", "pin,header", "header,header", "clean,pin", "clean,header", "pin,pin,header", "clean,pin,pin")
	}
	resident := trial.Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 1}
	add(resident, "change,header", "change,look", "hint,hint", "hint+flush,hint", "change+flush,pin", "clean,look", "tryclean,look",
		"clean,clean", "clean,signal+pin", "clean,clean,pin", "hint,flush,flush")
	add(trial.Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 3}, "read0,read1", "read1,read1", "read1,read2", "write0,read1", "read0,read1,read1")
	add(trial.Setup{Strategy: "hoisted", Buffers: 2, Pages: 3}, "read2,read2,add") // empty, so the free list runs
	return append(two, three...)
}

func newCase(setup trial.Setup, script string) Case {
	c := Case{Setup: setup, Preemptions: Unbounded}
	c.Name = strings.Join(append([]string{setup.Strategy}, trial.Flags(setup.Config)...), "+") + "/" + script
	for text := range strings.SplitSeq(script, ",") {
		var program []trial.Call
		for name := range strings.SplitSeq(text, "+") {
			call, ok := calls[name]
			if !ok {
				panic("explore: no call is named " + name)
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
