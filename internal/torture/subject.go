package torture

import (
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
)

// Recipe says how to make and call locks of one type.
type Recipe struct {
	// newLock makes a lock, and returns what gives a goroutine its way to it.
	newLock func() (newHandle func() *handle)
	// ownHandles is set if no two goroutines may use the same handle at once.
	ownHandles bool
	// keys is one zero Value for a lock without keys. keyType is that of the keys,
	// or of a handle that the methods take in place of one, or nil.
	keys    []reflect.Value
	keyType reflect.Type
	// shape is learnt from the first lock.
	shape *shape
}

// Plain is the recipe for a lock that every goroutine calls directly.
func Plain[L any](newLock func() L) *Recipe { return recipeFor(newLock, handleOf[L]) }

// WithHandles is the recipe for a lock whose methods take a handle, or whose handles
// have the methods.
func WithHandles[L, H any](newLock func() L, newHandle func(L) H) *Recipe {
	r := recipeFor(newLock, func(l L) *handle { return handleOf(newHandle(l)) })
	if node := reflect.TypeFor[H](); takesNodes(reflect.TypeFor[L](), node) {
		r = recipeFor(newLock, func(l L) *handle {
			return &handle{value: reflect.ValueOf(l), node: reflect.ValueOf(new(newHandle(l))).Elem()}
		})
		r.keyType = node
	}
	r.ownHandles = true
	return r
}

// WithKeys is the recipe for a lock whose methods take one of the keys.
func WithKeys[L any, K comparable](newLock func() L, keys []K) *Recipe {
	r := Plain(newLock)
	r.keys, r.keyType = nil, reflect.TypeFor[K]()
	for i, key := range keys {
		if !slices.Contains(keys[:i], key) {
			r.keys = append(r.keys, reflect.ValueOf(&key).Elem())
		}
	}
	return r
}

func recipeFor[L any](newLock func() L, newHandle func(L) *handle) *Recipe {
	return &Recipe{keys: make([]reflect.Value, 1), newLock: func() func() *handle {
		l := newLock()
		return func() *handle { return newHandle(l) }
	}}
}

// subject is a lock and what it guards.
type subject struct {
	*Recipe
	newHandle func() *handle
	handles   []*handle
	// cells has one entry for each key.
	cells []cell
}

type cell struct {
	// inside counts holders: 1 for a reader and writerWeight for a writer.
	inside atomic.Int64
	// A writer advances first and then last, as plain memory on separate lines.
	_     [128]byte
	first uint64
	_     [128]byte
	last  uint64
	_     [128]byte
}

const writerWeight = 1 << 32

func (m *method) weight() int64 {
	if m.reading {
		return 1
	}
	return writerWeight
}

// build makes a new lock.
func (r *Recipe) build() (u *subject, err error) {
	u = &subject{Recipe: r, newHandle: r.newLock(), cells: make([]cell, len(r.keys))}
	first := u.handle(0).value
	switch {
	case !first.IsValid():
		err = errors.New("the constructor returned nil")
	case r.shape == nil:
		r.shape, err = shapeOf(first.Type(), r.keyType)
	case r.shape.lock != first.Type():
		err = errors.New("the constructor returned locks of different types: give each type a Run of its own")
	}
	return u, err
}

// handle returns the handle of the goroutine with the given number. Only the
// goroutine that starts the others may ask for a new one.
func (u *subject) handle(user int) *handle {
	if !u.ownHandles {
		user = 0
	}
	for len(u.handles) <= user {
		u.handles = append(u.handles, u.newHandle())
	}
	return u.handles[user]
}
