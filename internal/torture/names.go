package torture

import (
	"regexp"
	"slices"
	"strings"
)

// words is a method's name, taken apart: TryRLockFor is Try, R, Lock and For.
type words []string

var (
	word      = regexp.MustCompile(`[A-Z][a-z0-9]*`)
	spellings = strings.NewReplacer("Rlock", "RLock", "Wlock", "WLock", "Trylock", "TryLock", "Runlock", "RUnlock", "UnLock", "Unlock")

	takingWords    = strings.Fields("Lock Acquire")
	releasingWords = strings.Fields("Unlock Release")
	readingWords   = strings.Fields("R Read Reader Shared")
	// fillerWords say nothing of what a method does to the lock.
	fillerWords = strings.Fields("Try W Write Writer Exclusive Key With For Until Or Context Ctx Timeout Timed Deadline Cancel Done")
	// A method with one of riskyWords is never called to see what it does.
	riskyWords = strings.Fields("Unlock Release Upgrade Upgradable Upgradeable Downgrade Close Shutdown Stop Drain Reset Destroy Delete Remove")
)

func wordsOf(name string) words { return word.FindAllString(spellings.Replace(name), -1) }

func (w words) has(some []string) bool {
	return slices.ContainsFunc(w, func(one string) bool { return slices.Contains(some, one) })
}

// strange returns the words whose meaning is unknown.
func (w words) strange() words {
	known := slices.Concat(takingWords, releasingWords, readingWords, fillerWords)
	return slices.DeleteFunc(slices.Clone(w), func(one string) bool { return slices.Contains(known, one) })
}

// takes and releases report whether the name leaves no doubt of that.
func (w words) takes() bool {
	return w.has(takingWords) && !w.has(releasingWords) && len(w.strange()) == 0
}

func (w words) releases() bool { return w.has(releasingWords) && len(w.strange()) == 0 }
