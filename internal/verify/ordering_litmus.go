package verify

import (
	"fmt"
	"strings"
)

// litmus is a few tiny actors on two words, x and y, that start at zero.
type litmus struct {
	name string
	// actors each make their accesses in order, with the barrier in between.
	actors [][]access
	// relaxed is the outcome that no interleaving gives, so that only
	// reordering can. Bit i of an outcome is the value of the i-th load.
	relaxed int
	meaning string
}

// access is a store of 1 to a word, or a load of it.
type access struct {
	word  int
	store bool
}

var (
	storeX, loadX = access{0, true}, access{0, false}
	storeY, loadY = access{1, true}, access{1, false}
)

const storeBuffering = "store buffering"

var litmusTests = []litmus{
	{storeBuffering, [][]access{{storeX, loadY}, {storeY, loadX}}, 0b00,
		"each actor's load overtook its own store"},
	{"message passing", [][]access{{storeX, storeY}, {loadY, loadX}}, 0b01,
		"the reader saw the flag but not the data written before it"},
	{"load buffering", [][]access{{loadX, storeY}, {loadY, storeX}}, 0b11,
		"each actor's load saw a store that follows the other's load"},
	{"independent reads", [][]access{{storeX}, {storeY}, {loadX, loadY}, {loadY, loadX}}, 0b0101,
		"two readers saw two independent writes in opposite orders"},
}

// loads returns the words that the test loads, actor by actor.
func (t *litmus) loads() (words []int) {
	for _, actor := range t.actors {
		for _, a := range actor {
			if !a.store {
				words = append(words, a.word)
			}
		}
	}
	return words
}

// describe spells an outcome as the loads and their values, such as "y=0 x=1".
func (t *litmus) describe(outcome int) string {
	var parts []string
	for i, word := range t.loads() {
		parts = append(parts, fmt.Sprintf("%c=%d", "xy"[word], outcome>>i&1))
	}
	return strings.Join(parts, " ")
}
