package locktest_test

import (
	"sync"
	"testing"

	"github.com/atomstress/atomstress/locktest"
)

// channelLock is held while its one slot is full.
type channelLock chan struct{}

func (c channelLock) Lock()   { c <- struct{}{} }
func (c channelLock) Unlock() { <-c }

func (c channelLock) TryLock() bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}

// t stands for the *testing.T of a test.
var t *testing.T

func ExampleRun() {
	locktest.Run(t, func() channelLock { return make(channelLock, 1) })
}

func ExampleLinearizable() {
	locktest.Linearizable(t, func() *sync.Map { return new(sync.Map) }, locktest.Ops[*sync.Map]{
		"Load":        func(m *sync.Map, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
		"LoadOrStore": func(m *sync.Map, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
		"Delete":      func(m *sync.Map, c *locktest.Call) { m.Delete(c.Key()) },
	})
}
