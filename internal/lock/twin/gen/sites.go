package main

import (
	"fmt"
	"strings"
)

// operations says what each call that reaches shared memory becomes. $ stands
// for the worker's probe, @ for the site, and ... for the call's arguments.
var operations = map[string]string{
	"atomic.LoadUint32":                  "$.Load(@, ...)",
	"atomic.AddUint32":                   "$.Add(@, ...)",
	"atomic.SwapUint32":                  "$.Swap(@, ...)",
	"cpu.Store32":                        "$.StorePlain(@, ...)",
	"cpu.CompareExchange32":              "$.CAS(@, ...)",
	"atomics.Store[S]":                   "$.Store(@, ...)",
	"atomics.CompareExchange[S]":         "$.CAS(@, ...)",
	"atomics.TestAndSet[S]":              "$.TestAndSet(@, ...)",
	"atomics.Or[S]":                      "$.Modify(@, probe.Or, probe.Ignored, ...)",
	"atomics.And[S]":                     "$.Modify(@, probe.And, probe.Ignored, ...)",
	"atomics.FetchOr[S]":                 "$.Modify(@, probe.Or, probe.Whole, ...)",
	"atomics.FetchAnd[S]":                "$.Modify(@, probe.And, probe.Whole, ...)",
	"atomics.FetchAdd[S]":                "$.Modify(@, probe.Add, probe.Whole, ...)",
	"atomics.Exchange[S]":                "$.Modify(@, probe.Exchange, probe.Whole, ...)",
	"atomics.Pause":                      "atomics.Pause()",
	"atomic.AddUint64":                   "$.Add64(@, ...)",
	"cpu.CompareExchange64":              "$.CAS64(@, ...)",
	"atomics.Load[S, uint64]":            "$.Load64(@, ...)",
	"atomics.Store[S, uint64]":           "$.Store64(@, ...)",
	"atomics.CompareExchange[S, uint64]": "$.CAS64(@, ...)",
	"atomics.Or[S, uint64]":              "$.Modify64(@, probe.Or, probe.Ignored, ...)",
	"atomics.And[S, uint64]":             "$.Modify64(@, probe.And, probe.Ignored, ...)",
	"atomics.FetchOr[S, uint64]":         "$.Modify64(@, probe.Or, probe.Whole, ...)",
	"atomics.FetchAdd[S, uint64]":        "$.Modify64(@, probe.Add, probe.Whole, ...)",
	"atomics.Exchange[S, uint64]":        "$.Modify64(@, probe.Exchange, probe.Whole, ...)",
	"park.Wait":                          "$.Wait(@, ...)",
	"park.WakeOne":                       "$.WakeOne(@, ...)",
	// Assembly has no steps, so the lock's own Go form of these runs.
	"cpu.Attempt":        "w.addUnless(...)",
	"cpu.AttemptQuietly": "w.addUnless(...)",
	// A twin learns its strategy when it runs.
	"Emulated[S]":      "$.Emulated()",
	"proc.Emulated[S]": "$.Emulated()",
}

// relays are the functions that work at their caller's site.
var relays = []string{"Add", "addByStrategy", "WaitClear", "update", "updateWide", "lockWide", "subtract", "look", "allowWakeups"}

// sites gives the probe.Site of each function's operations. One that applies only
// on lines with a certain text is written "text: Site", and comes first.
var sites = map[string][]string{
	"proc.LockList":      {"ListLock"},
	"proc.UnlockList":    {"ListUnlock"},
	"proc.sleepForList":  {"park.Wait: ListSleep", "ListContend"},
	"proc.unlockAndPass": {"ListUnlock"},
	"proc.PassList":      {"ListWake"},

	"lwlock.Acquire":         {"Attempt"},
	"lwlock.addUnless":       {"Attempt"},
	"lwlock.refused":         {"AttemptUndo"},
	"lwlock.await":           {"AcquireReleaseOK"},
	"lwlock.spinFor":         {"SpinForLock"},
	"lwlock.enqueue":         {"EnqueueFlag"},
	"lwlock.dequeueSelf":     {"HasWaiters: DequeueFlag", "allowWakeups: DequeueReleaseOK", "node.Waiting: WaitingFlag"},
	"lwlock.sleep":           {"WaitingFlag"},
	"lwlock.Park":            {"Sleep"},
	"lwlock.Unpark":          {"Wake"},
	"lwlock.Release":         {"Release"},
	"lwlock.releaseSlow":     {"Release"},
	"lwlock.wakeup":          {"wakeOnce: WakeupCheck", "Wakeup"},
	"proc.Take":              {"WaitingFlag"},
	"proc.Wake":              {"Post: Wake", "WaitingFlag"},
	"lwlock.WaitForVar":      {"WaitVarReleaseOK"},
	"lwlock.checkVar":        {"(variable): Variable", "CheckVar"},
	"lwlock.exchangeVar":     {"Variable"},
	"lwlock.ReleaseClearVar": {"Variable"},
	"lwlock.SpinLock":        {"Spinlock"},
	"lwlock.SpinUnlock":      {"Spinlock"},

	"bufstate.LockHeader":     {"LockHeader"},
	"bufstate.UnlockHeader":   {"UnlockHeader"},
	"bufstate.update":         {"old = : WaitUnlocked"},
	"bufstate.pin":            {"Pin"},
	"bufstate.Unpin":          {"Unpin"},
	"bufstate.MarkDirty":      {"MarkDirty"},
	"bufstate.MarkDirtyHint":  {"CheckDirty"},
	"bufstate.LockForCleanup": {"CleanupSignal"},
	"bufstate.signalWaiter":   {"CleanupSignal"},
	"bufstate.sweep":          {"Allocations"},
	"bufstate.popFree":        {"FreeList"},
	"bufstate.tick":           {"CompareExchange: ClockFold", "ClockHand"},
	"bufstate.tickInBatch":    {"ClockHand"},
	"bufstate.foldHand":       {"ClockFold"},
	"bufstate.TakeActivity":   {"p.hand: ClockHand", "Allocations"},

	"bufstate.awaitHeader":    {"WaitUnlocked"},
	"bufstate.unlockWide":     {"UnlockHeader"},
	"bufstate.ageWide":        {"ClockVisit"},
	"bufstate.flagAndRecount": {"Load: Recheck", "CleanupFlag"},
	"bufstate.attempt":        {"ContentAttempt"},
	"bufstate.Upgrade":        {"ContentUpgrade"},
	"bufstate.Unlock":         {"ContentRelease"},
	"bufstate.UnlockAndUnpin": {"ContentRelease"},
	"bufstate.await":          {"ContentFlag"},
	"bufstate.enqueue":        {"lockWide: ContentListLock", "subtract: ContentListUnlock", "ContentFlag"},
	"bufstate.dequeueSelf":    {"lockWide: ContentListLock", "subtract: ContentListUnlock", "node.Waiting: WaitingFlag", "Load: Recheck", "ContentFlag"},
	"bufstate.sleep":          {"WaitingFlag"},
	"bufstate.wakeup":         {"lockWide: ContentListLock", "ContentWakeup"},

	"pgbench.readFlushed":      {"LogProgress"},
	"pgbench.awaitInserted":    {"LogProgress"},
	"pgbench.publishFlush":     {"LogProgress"},
	"pgbench.endTransaction":   {"GroupPush"},
	"pgbench.replaceGroupHead": {"GroupPush"},
}

// siteOf returns an expression for the site of an operation on a line of a function.
func siteOf(function, line string) (string, error) {
	for _, site := range sites[function] {
		text, name, conditional := strings.Cut(site, ": ")
		if !conditional {
			return "probe." + site, nil
		} else if strings.Contains(line, text) {
			return "probe." + name, nil
		}
	}
	if isRelay(function) {
		return "site", nil
	}
	return "", fmt.Errorf("sites.go names no site for this line of %s: %s", function, strings.TrimSpace(line))
}
