package plain

import (
	"sync"
	"time"
)

// fetch leaves its worker blocked after a timeout, unless there is room for the answer.
func fetch(room int) bool {
	answer := make(chan bool, room)
	go func() { answer <- true }()
	select {
	case <-answer:
		return true
	case <-time.After(3 * time.Second):
		return false
	}
}

func waitBriefly(group *sync.WaitGroup) bool {
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	select {
	case <-done:
		return true
	case <-time.After(2 * time.Second):
		return false
	}
}

type timedLock chan struct{}

func (l timedLock) lock() bool {
	select {
	case l <- struct{}{}:
		return true
	case <-time.After(time.Second):
		return false
	}
}

// mailbox loses a letter that comes just as its reader gives up.
type mailbox struct {
	mu         sync.Mutex
	gone, kept bool
	letters    chan bool
}

func newMailbox() *mailbox { return &mailbox{letters: make(chan bool, 1)} }

func (m *mailbox) post() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept = m.gone; !m.gone {
		m.letters <- true
	}
}

func (m *mailbox) collect() bool {
	select {
	case <-m.letters:
		return true
	case <-time.After(200 * time.Millisecond):
		m.mu.Lock()
		defer m.mu.Unlock()
		m.gone = true
		return false
	}
}
