package sched

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"time"
	"unsafe"
)

// draw returns a number that depends on the schedule's seed, on which goroutine g is, and on its draws so far.
func (g *goroutine) draw() uint64 {
	g.dice += 0x9E3779B97F4A7C15
	return mix(mix(g.dice, uint64(g.w.seed)), g.dice)
}

// Draw stands for the runtime's random numbers, which some packages reach by go:linkname.
func Draw() uint64 {
	g := scheduled()
	if g == nil && counting != nil {
		return counting.draw()
	} else if g == nil {
		return rand.Uint64()
	}
	g.w.drew = true
	return g.draw()
}

// dice is a source with no state of its own.
type dice struct{}

func (dice) Uint64() uint64 { return Draw() }
func (dice) Int63() int64   { return int64(Draw() >> 1) }

func (dice) Seed(seed int64) {
	if g := scheduled(); g != nil {
		g.dice = uint64(g.undated(seed))
	}
}

// Rand and RandV2 have the top-level functions of math/rand and math/rand/v2 as methods.
var (
	Rand   = oldrand.New(dice{})
	RandV2 = rand.New(dice{})
)

func RandN[I ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](n I) I {
	if n <= 0 {
		panic("invalid argument to N")
	}
	return I(RandV2.Uint64N(uint64(n)))
}

// undated replaces a seed that was taken from the clock, which no replay could
// repeat, by one that comes from the schedule's seed.
func (g *goroutine) undated(seed int64) int64 {
	now := g.clock.epoch.Add(g.clock.now)
	for unit := time.Nanosecond; unit <= time.Second; unit *= 1000 {
		if age := now.UnixNano()/int64(unit) - seed; !g.clock.bubble && max(age, -age) <= int64(time.Second/unit) {
			g.w.drew = true
			return int64(mix(uint64(seed-g.clock.epoch.UnixNano()/int64(unit)), uint64(g.w.seed)))
		}
	}
	return seed
}

// watchedSource reports its use as a write, since a source is not safe to share.
type watchedSource struct{ oldrand.Source64 }

func (s *watchedSource) Int63() int64   { return Changes(s).Source64.Int63() }
func (s *watchedSource) Uint64() uint64 { return Changes(s).Source64.Uint64() }

func RandNewSource(seed int64) oldrand.Source {
	if g := scheduled(); g != nil {
		seed = g.undated(seed)
	}
	return &watchedSource{oldrand.NewSource(seed).(oldrand.Source64)}
}

func RandNewPCG(seed1, seed2 uint64) *rand.PCG {
	if g := scheduled(); g != nil {
		seed1, seed2 = uint64(g.undated(int64(seed1))), uint64(g.undated(int64(seed2)))
	}
	return rand.NewPCG(seed1, seed2)
}

// Package maphash adds a key that differs from process to process, so its
// stand-ins have a hash function of their own.

func MaphashMakeSeed() maphash.Seed {
	word := Draw() | 1
	return *(*maphash.Seed)(unsafe.Pointer(&word))
}

func MaphashBytes(seed maphash.Seed, b []byte) uint64 {
	return MaphashString(seed, unsafe.String(unsafe.SliceData(b), len(b)))
}

func MaphashString(seed maphash.Seed, s string) uint64 {
	hash := *(*uint64)(unsafe.Pointer(&seed))
	if hash == 0 {
		panic("maphash: use of uninitialized Seed")
	}
	for i := range len(s) {
		hash = mix(hash, uint64(s[i]))
	}
	return mix(hash, uint64(len(s)))
}

func MaphashComparable[T comparable](seed maphash.Seed, v T) uint64 {
	return MaphashBytes(seed, appendKey(nil, reflect.ValueOf(v)))
}

func MaphashWriteComparable[T comparable](h *Hash, v T) {
	h.written = appendKey(h.written, reflect.ValueOf(v))
}

// appendKey adds bytes that are equal for equal values.
func appendKey(b []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.LittleEndian.AppendUint64(b, uint64(v.Int()))
	case v.CanUint():
		return binary.LittleEndian.AppendUint64(b, v.Uint())
	case v.CanFloat() && v.Float() != 0:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(v.Float()))
	case kind == reflect.Bool && v.Bool():
		return append(b, 1)
	case kind == reflect.String:
		return append(append(b, v.String()...), 0)
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		if g := scheduled(); g != nil {
			g.w.uncontrolled["hashes of addresses"] = true
		}
		return binary.LittleEndian.AppendUint64(b, uint64(v.Pointer()))
	case kind == reflect.Interface:
		return appendKey(b, v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).Name != "_" {
				b = appendKey(b, v.Field(i))
			}
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			b = appendKey(b, v.Index(i))
		}
	}
	return b
}

// Hash keeps what it is given, and hashes it at the end.
type Hash struct {
	seed    maphash.Seed
	written []byte
}

func (h *Hash) Seed() maphash.Seed {
	if h.seed == (maphash.Seed{}) {
		h.seed = MaphashMakeSeed()
	}
	return h.seed
}

func (h *Hash) Write(b []byte) (int, error) {
	h.written = append(Changes(h).written, b...)
	return len(b), nil
}

func (h *Hash) WriteString(s string) (int, error) { return h.Write([]byte(s)) }
func (h *Hash) SetSeed(seed maphash.Seed)         { h.seed, h.written = seed, nil }
func (h *Hash) Reset()                            { h.written = nil }
func (h *Hash) Sum64() uint64                     { return MaphashBytes(h.Seed(), h.written) }
func (h *Hash) Sum(b []byte) []byte               { return binary.LittleEndian.AppendUint64(b, h.Sum64()) }
func (h *Hash) Size() int                         { return 8 }
func (h *Hash) BlockSize() int                    { return 128 }

func (h *Hash) WriteByte(b byte) error {
	_, err := h.Write([]byte{b})
	return err
}
