// Package objects has subjects for locktest.Linearizable, which are tested both by
// go test and by atomstress explore.
package objects

import (
	"sync"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomstress/atomstress/locktest"
)

// Check calls locktest.Linearizable on one kind of object.
type Check func(testing.TB, ...locktest.Option)

func checkOf[T any](newObject func() T, ops locktest.Ops[T]) Check {
	return func(t testing.TB, options ...locktest.Option) { locktest.Linearizable(t, newObject, ops, options...) }
}

type (
	xsyncMap   = *xsync.Map[int, int]
	xsyncQueue = *xsync.MPMCQueue[int]
)

// Sound has well-known objects, by name.
var Sound = map[string]Check{
	"sync.Map": checkOf(func() *sync.Map { return new(sync.Map) }, locktest.Ops[*sync.Map]{
		"Load":           func(m *sync.Map, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
		"Store":          func(m *sync.Map, c *locktest.Call) { m.Store(c.Key(), c.Value()) },
		"LoadOrStore":    func(m *sync.Map, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
		"LoadAndDelete":  func(m *sync.Map, c *locktest.Call) { c.Returns(m.LoadAndDelete(c.Key())) },
		"CompareAndSwap": func(m *sync.Map, c *locktest.Call) { c.Returns(m.CompareAndSwap(c.Key(), c.Key(), c.Value())) },
	}),
	"xsync.Map": checkOf(func() xsyncMap { return xsync.NewMap[int, int]() }, locktest.Ops[xsyncMap]{
		"Load":          func(m xsyncMap, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
		"Store":         func(m xsyncMap, c *locktest.Call) { m.Store(c.Key(), c.Value()) },
		"LoadOrStore":   func(m xsyncMap, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
		"LoadAndDelete": func(m xsyncMap, c *locktest.Call) { c.Returns(m.LoadAndDelete(c.Key())) },
	}),
	"xsync.MPMCQueue": checkOf(func() xsyncQueue { return xsync.NewMPMCQueue[int](2) }, locktest.Ops[xsyncQueue]{
		"Enqueue": func(q xsyncQueue, c *locktest.Call) { c.Tried(q.TryEnqueue(c.Value())) },
		"Dequeue": func(q xsyncQueue, c *locktest.Call) {
			value, ok := q.TryDequeue()
			c.Returns(value)
			c.Tried(ok)
		},
	}),
}
