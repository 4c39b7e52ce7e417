package model

import (
	"strings"

	"github.com/atomstress/atomstress/internal/verify/program"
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
var calls = map[string]program.Call{
	"x":        {Kind: program.Acquire, Mode: lwlock.Exclusive},
	"s":        {Kind: program.Acquire, Mode: lwlock.Shared},
	"tryx":     {Kind: program.Conditional, Mode: lwlock.Exclusive},
	"trys":     {Kind: program.Conditional, Mode: lwlock.Shared},
	"waitx":    {Kind: program.OrWait, Mode: lwlock.Exclusive},
	"waits":    {Kind: program.OrWait, Mode: lwlock.Shared},
	"var":      {Kind: program.WaitVar},
	"publish":  {Kind: program.Publish},
	"announce": {Kind: program.Announce, Target: 1},
	"listen":   {Kind: program.Listen, Target: 0},
	"stray":    {Kind: program.Stray, Target: 1},
	"splitx":   {Kind: program.Split, Mode: lwlock.Exclusive},
	"splits":   {Kind: program.Split, Mode: lwlock.Shared},
	"spinlock": {Kind: program.Spinlock},
	"bit":      {Kind: program.OwnBit},
	"add":      {Kind: program.Add},

	"pin":       {Kind: program.Repin, Direct: true},
	"header":    {Kind: program.Header, Direct: true},
	"look":      {Kind: program.Visit, Mode: lwlock.Shared, Direct: true},
	"change":    {Kind: program.Visit, Mode: lwlock.Exclusive, Direct: true},
	"hint":      {Kind: program.Hint, Direct: true},
	"upgrade":   {Kind: program.Upgrade, Direct: true},
	"lookleave": {Kind: program.Visit, Mode: lwlock.Shared, Direct: true, Together: true},
	"hintleave": {Kind: program.Hint, Direct: true, Together: true},
	"flush":     {Kind: program.WriteOut, Direct: true},
	"clean":     {Kind: program.Cleanup, Direct: true},
	"tryclean":  {Kind: program.TryCleanup, Direct: true},
	"signal":    {Kind: program.StraySignal, Target: 0},

	"read0":  {Kind: program.Repin, Target: 0},
	"read1":  {Kind: program.Repin, Target: 1},
	"read2":  {Kind: program.Repin, Target: 2},
	"read3":  {Kind: program.Repin, Target: 3},
	"write0": {Kind: program.Visit, Mode: lwlock.Exclusive, Target: 0},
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
	add := func(setup program.Setup, scripts ...string) {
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
		add(program.Setup{Strategy: strategy}, lockPairs...)
		add(program.Setup{Strategy: strategy}, "x,x,x", "x,s,s")
		add(program.Setup{Strategy: strategy, Config: lwlock.Config{AddByStrategy: true}}, "add,add", "bit,bit", "x,x", "x,s", "add,add,add")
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
		setup := program.Setup{Strategy: "tuned", Config: config}
		if config != (lwlock.Config{}) {
			add(setup, lockPairs...)
			add(setup, "x,x,x", "x,s,s")
		}
		add(setup, "x+x,x", "x+s,s", "s+x,x", "x,x,s", "x,s,waitx", "x,x,var", "publish,var,s", "x,x,stray", "x,s,tryx")
	}
	add(program.Setup{Strategy: "tuned"}, "spinlock+spinlock,spinlock", "spinlock,spinlock,spinlock")

	for _, strategy := range []string{"hoisted", "reread"} {
		resident := program.Setup{Strategy: strategy, Buffers: 1, Resident: 1, Pages: 1}
		add(resident, "pin,pin", "pin,header", "header,header", "clean,pin", "clean,header", "pin,pin,header", "clean,pin,pin")
	}
	resident := program.Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 1}
	add(resident, "change,header", "change,look", "hint,hint", "hint+flush,hint", "change+flush,pin", "clean,look", "tryclean,look",
		"clean,clean", "clean,signal+pin", "clean,clean,pin", "hint,flush,flush")
	add(program.Setup{Strategy: "hoisted", Buffers: 1, Resident: 1, Pages: 3}, "read0,read1", "read1,read1", "read1,read2", "write0,read1", "read0,read1,read1")
	add(program.Setup{Strategy: "hoisted", Buffers: 2, Pages: 3}, "read2,read2,add") // empty, so the free list runs
	addVersions(add, lockPairs)
	addProposals(add)
	addCombined(add)
	return append(two, three...)
}

func newCase(setup program.Setup, script string) Case {
	c := Case{Setup: setup, Preemptions: Unbounded}
	c.Name = strings.Join(append([]string{setup.Strategy}, setup.Flags()...), "+") + "/" + script
	for text := range strings.SplitSeq(script, ",") {
		var program []program.Call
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
