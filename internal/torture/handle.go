package torture

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"time"
)

// handle is one goroutine's way to a lock. Unless the lock asks for handles of
// its own, all goroutines have the same.
type handle struct {
	// value has the methods, and node, if valid, is given to them.
	value, node reflect.Value
	// The standard methods are called directly. Reflection would slow them, and so
	// make the races between them rarer.
	write, read side
}

// side is the standard methods for one mode. Those that the lock lacks are nil.
type side struct {
	lock, unlock func()
	try          func() bool
}

func handleOf[L any](lock L) *handle {
	of := any(lock)
	h := &handle{value: reflect.ValueOf(of)}
	if l, ok := of.(sync.Locker); ok {
		h.write = side{lock: l.Lock, unlock: l.Unlock}
		if l, ok := of.(interface{ TryLock() bool }); ok {
			h.write.try = l.TryLock
		}
	}
	if l, ok := of.(interface {
		RLock()
		RUnlock()
	}); ok {
		h.read = side{lock: l.RLock, unlock: l.RUnlock}
		if l, ok := of.(interface{ TryRLock() bool }); ok {
			h.read.try = l.TryRLock
		}
	}
	return h
}

// attempt calls m once. If ok, the lock is held until unlock is called.
func (h *handle) attempt(m *method, c call) (unlock func(), ok bool) {
	side := &h.write
	if m.reading {
		side = &h.read
	}
	switch {
	case side.lock != nil && (m.name == "Lock" || m.name == "RLock"):
		side.lock()
		return side.unlock, true
	case side.try != nil && (m.name == "TryLock" || m.name == "TryRLock"):
		return side.unlock, side.try()
	}
	return h.reflected(m, c)
}

func (h *handle) reflected(m *method, c call) (unlock func(), ok bool) {
	if h.node.IsValid() {
		c.key = h.node
	}
	results := invoke(h.value.Method(m.index), m.arguments, c)
	if m.status >= 0 && !succeeded(results[m.status]) {
		if m.kind == blocks {
			panic(fmt.Sprintf("%s returned %v", m.name, results[m.status]))
		}
		return nil, false
	}
	if m.token >= 0 {
		c.token = results[m.token]
	}
	return func() {
		release := c.token
		if !m.release.ofToken {
			release = h.value.Method(m.release.index)
		} else if m.release.name != "" {
			release = c.token.MethodByName(m.release.name)
		}
		for _, result := range invoke(release, m.release.arguments, c) {
			if result.Type() == errorType && !result.IsNil() {
				panic(fmt.Sprintf("the release after %s returned %v", m.name, result))
			}
		}
	}, true
}

// take calls m until it holds the lock.
func (h *handle) take(m *method, key reflect.Value) (unlock func()) {
	for {
		if unlock, ok := h.attempt(m, call{key: key, ctx: context.Background(), wait: time.Hour}); ok {
			return unlock
		}
		runtime.Gosched()
	}
}

func invoke(function reflect.Value, arguments []argument, c call) []reflect.Value {
	values := make([]reflect.Value, len(arguments))
	for i, argument := range arguments {
		values[i] = argument(c)
	}
	return function.Call(values)
}

func succeeded(status reflect.Value) bool {
	if status.Type() == boolType {
		return status.Bool()
	}
	return status.IsNil()
}
