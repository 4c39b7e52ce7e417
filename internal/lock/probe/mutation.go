package probe

import "strconv"

// Mutation is a deliberate bug of one line. Zero is the real code. The first
// two are in modify, and each of the rest is a //bug: directive beside the code that it breaks.
type Mutation uint8

const (
	OrNotAtomic Mutation = iota + 1
	StaleRetry
	WriterIgnoresReaders
	NoSecondAttempt
	NoHasWaiters
	NoReleaseOKAfterSleep
	NoReleaseOKWhenTaken
	NoSleepWhenTaken
	WakeupClearsHasWaiters
	ListUnlockNotAtomic
	UnpinBySubtraction
	SignalAtZero
	WriterSharesSublocks
	WakeupLeavesSleepers
	FoldByStore
	HeaderUnlockStores
	PinIgnoresHeader
	AttemptIgnoresShareExclusive
	UpgradeIgnoresShareExclusive
	WakeStaysInProgress
	UnlockAndUnpinWakesNobody
	UnlockAndUnpinSignalsNobody
	// CleanupWithoutRecount is PostgreSQL's own code at commit fcb9c977aa5.
	CleanupWithoutRecount
	ReleaseBeforeExchange
	ExchangeAfterWaking

	// LastMutation is the number of mutations of the locks, which count from one.
	LastMutation = ExchangeAfterWaking
)

// These are in the model of pgbench, whose own tests explore it.
const (
	GroupEndsUncounted = LastMutation + 1 + iota
	CountSavedAfterRelease
	LockDroppedBeforeCopy
	AdvanceByStore
	FlushedBeforeWritten
)

func (m Mutation) String() string { return "M" + strconv.Itoa(int(m)) }

// Change says what the mutation does.
func (m Mutation) Change() string {
	return [...]string{
		"none",
		OrNotAtomic:                  "fetch-or is a load and a store",
		StaleRetry:                   "the hoisted loop computes its value once",
		WriterIgnoresReaders:         "an exclusive attempt ignores readers",
		NoSecondAttempt:              "acquire omits its second attempt",
		NoHasWaiters:                 "enqueue does not set HAS_WAITERS",
		NoReleaseOKAfterSleep:        "acquire does not set RELEASE_OK after sleeping",
		NoReleaseOKWhenTaken:         "dequeue-self does not set RELEASE_OK when taken",
		NoSleepWhenTaken:             "dequeue-self does not sleep when taken",
		WakeupClearsHasWaiters:       "wakeup always clears HAS_WAITERS",
		ListUnlockNotAtomic:          "list unlock is a load and a store",
		UnpinBySubtraction:           "unpin is an atomic subtraction",
		SignalAtZero:                 "unpin signals at refcount 0, not 1",
		WriterSharesSublocks:         "a split lock's writer excludes readers from its first sub-lock only",
		WakeupLeavesSleepers:         "wakeup unlocks the list without waking a sleeper",
		FoldByStore:                  "a batch folds the clock hand by a store",
		HeaderUnlockStores:           "a 64-bit header is unlocked by a store",
		PinIgnoresHeader:             "a pin of a 64-bit word ignores the header lock",
		AttemptIgnoresShareExclusive: "a content lock ignores a share-exclusive holder",
		UpgradeIgnoresShareExclusive: "an upgrade ignores a share-exclusive holder",
		WakeStaysInProgress:          "a woken worker leaves WAKE_IN_PROGRESS set",
		UnlockAndUnpinWakesNobody:    "unlock-and-unpin wakes no lock waiter",
		UnlockAndUnpinSignalsNobody:  "unlock-and-unpin signals no cleanup waiter",
		CleanupWithoutRecount:        "a cleanup waiter sleeps without counting pins again",
		ReleaseBeforeExchange:        "an atomic variable is cleared after the release",
		ExchangeAfterWaking:          "an atomic variable is updated after its waiters are woken",
		GroupEndsUncounted:           "transactions that end in a group are not counted",
		CountSavedAfterRelease:       "a snapshot reads the count of ended transactions after its release",
		LockDroppedBeforeCopy:        "an inserter lets go of its lock between reserving and copying",
		AdvanceByStore:               "the inserted position is advanced by a store",
		FlushedBeforeWritten:         "the flushed position is published before the written one",
	}[m]
}
