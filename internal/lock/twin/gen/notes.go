package main

import (
	"fmt"
	"strings"
)

// note is code to put beside each line that contains some text. In it, $ stands
// for the worker's probe.
type note struct{ in, line, before, after string }

// lastLine is the line of a note that goes at the end of a function.
const lastLine = "\x00"

// touch announces a plain access to data that some lock guards.
func touch(site, pointer string) string {
	return fmt.Sprintf("$.Touch(probe.%s, unsafe.Pointer(%s))", site, pointer)
}

var (
	touchList        = touch("ListEdit", "l")
	touchContentList = touch("ListEdit", "b.list()")
	touchWaiter      = touch("HeaderField", "&w.pool.table[b.index].waiter")
)

var notes = []note{
	{in: "proc.Self", line: "hardwareAdd", after: "Probe *probe.Probe"},
	{in: "scenarios.newLockWorker", line: "handle.Init(", before: "handle.Probe = rig.newProbe(w)"},

	// What a spinning worker waits for.
	{in: "proc.WaitClear", line: "Delay[S]", before: "$.SpinOn(word, busy)"},
	{in: "lwlock.SpinLock", line: "Delay[S]", before: "$.SpinOn(s.address(), 1)"},
	{in: "bufstate.LockHeader", line: "Delay[S]", before: "$.SpinOn(b.word(), uint32(Locked))"},
	{in: "bufstate.awaitHeader", line: "Delay[S]", before: "$.SpinOn64(b.wide(), uint32(Locked))"},
	{in: "proc.Delay", line: "atomics.Pause()", before: "if !$.Spin() { return }"},

	// Holds of the wait list.
	{in: "proc.LockList", line: lastLine, before: "$.BeginHold((*waitlist.Lock)(unsafe.Pointer(word)))"},
	{in: "proc.UnlockList", line: "(word, ", after: "$.EndHold()"},
	{in: "proc.unlockAndPass", line: "old :=", after: "$.EndHold()"},
	{in: "lwlock.wakeup", line: "if seen == old", after: "$.EndHold()"},

	// Guarded data.
	{in: "lwlock.enqueue", line: "w.node.Want =", before: touchList},
	{in: "lwlock.dequeueSelf", line: "proc.LockList", after: touchList},
	{in: "lwlock.wakeup", line: "for next :=", before: touchList},
	{in: "lwlock.wakeWatchers", line: "var taken", before: touchList},
	{in: "lwlock.checkVar", line: "value = *variable", before: touch("Variable", "variable")},
	{in: "lwlock.lockAndSet", line: "*variable = value", before: touch("Variable", "variable")},
	{in: "bufstate.enqueue", line: "node.Want =", before: touchContentList},
	{in: "bufstate.dequeueSelf", line: "w.lockWide", after: touchContentList},
	{in: "bufstate.wakeup", line: "w.lockWide", after: touchContentList},
	{in: "bufstate.Read", line: ".lookup(", before: touch("Mapping", "w.pool")},
	{in: "bufstate.assign", line: ".lookup(", before: touch("Mapping", "p")},
	{in: "bufstate.assign", line: "w.retag(", after: touch("Mapping", "p")},
	{in: "bufstate.retag", line: "b.page =", before: touch("HeaderField", "&b.page")},
	{in: "bufstate.LockForCleanup", line: ".waiter", before: touchWaiter},
	{in: "bufstate.signalWaiter", line: ".waiter", before: touchWaiter},
	{in: "pgbench.reuseOrTakeSnapshot", line: "ended := p.ended", after: touch("Data", "p")},
	{in: "pgbench.reuseOrTakeSnapshot", line: "if xid := peek(", before: touch("Data", "p")},
	{in: "pgbench.assignXid", line: "poke(", before: touch("Data", "c.db.procs")},
	{in: "pgbench.endTransaction", line: "p.end(", before: touch("Data", "p")},
	{in: "pgbench.leadGroup", line: "p.end(", before: touch("Data", "p")},
	{in: "pgbench.leadGroup", line: "publish(", before: touch("Data", "member")},
	{in: "pgbench.insertRecord", line: "for at := start", before: touch("Data", "log")},
	{in: "pgbench.takeSnapshot", line: "ended, oldest :=", after: touch("Data", "p")},

	// Counters.
	{in: "proc.Delay", line: "park.Sleep", before: "$.SpinSleeps++"},
	{in: "lwlock.spinFor", line: "atomics.Pause()", after: "$.Spins++"},
	{in: "lwlock.enqueue", line: "proc.UnlockList", before: "$.Enqueued(l.list())"},
	{in: "lwlock.dequeueSelf", line: ".Remove(", after: "l.list().Length--"},
	{in: "lwlock.wakeup", line: "proc.Take[S]", after: "l.list().Length--"},
	{in: "lwlock.wakeWatchers", line: "proc.Take[S]", after: "l.list().Length--"},
	{in: "lwlock.wakeup", line: "proc.Wake[S]", before: "if taken.First == nil { $.EmptyWakeups++ }"},
	{in: "bufstate.Read", line: "if valid {", before: "$.ReadPage(b != nil)"},
	{in: "bufstate.LockForCleanup", line: "w.signal.Take()", before: "$.CleanupWaits++"},
}

func (n note) insert(d *declaration) error {
	var lines []string
	found := false
	for line := range strings.SplitSeq(d.text, "\n") {
		if strings.Contains(line, n.line) || n.line == lastLine && line == "}" {
			found, line = true, strings.Trim(n.before+"\n"+line+"\n"+n.after, "\n")
		}
		lines = append(lines, line)
	}
	if !found {
		return fmt.Errorf("notes.go: no line of %s contains %q", n.in, n.line)
	}
	d.text = strings.Join(lines, "\n")
	return nil
}
