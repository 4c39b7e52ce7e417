package model

import (
	"github.com/atomstress/atomstress/internal/verify/program"
	"github.com/atomstress/atomstress/lwlock"
)

var master = lwlock.Config{PostgresMaster: true}

// addVersions adds the cases of the later layouts of the lock's word: alone, and
// under each option that reads or writes the word in a way of its own.
func addVersions(add func(program.Setup, ...string), lockPairs []string) {
	for _, version := range []lwlock.Config{{Postgres18: true}, master} {
		plain := program.Setup{Strategy: "tuned", Config: version}
		add(plain, lockPairs...)
		add(plain, "x+x,x", "x,x,s", "x,s,waitx", "publish,var,s", "splitx,splitx", "splitx,splits", "splits,splitx")

		loop, futex, byAdd, once := plain, plain, plain, plain
		loop.Strategy, futex.Config.SleepOnList, byAdd.Config.SharedByAdd = "hoisted", true, true
		once.Config.WakeOnce, once.Config.QuietRefusal, once.Config.SpinBeforeQueue = true, true, 1
		for _, setup := range []program.Setup{loop, futex, byAdd, once} {
			add(setup, "x,x", "x,s", "publish,var", "announce,listen")
		}
		add(futex, "x,x,x")
		add(byAdd, "x,s,s")
		add(once, "x,x,x")
	}
}
