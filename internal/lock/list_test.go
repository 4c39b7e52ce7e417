package lock

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheListBehavesAsASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l List
		var nodes [6]Node
		var want []*Node
		for range 40 {
			n := &nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, "node")]
			i := slices.Index(want, n)
			if l.Contains(n) != (i >= 0) {
				t.Fatalf("Contains is wrong about a node at %d", i)
			}
			switch {
			case i >= 0:
				l.Remove(n)
				if want = slices.Delete(want, i, i+1); n.Next != nil || n.Prev != nil {
					t.Fatal("a removed node keeps a link")
				}
			case rapid.Bool().Draw(t, "first"):
				l.PushHead(n)
				want = slices.Insert(want, 0, n)
			default:
				l.PushTail(n)
				want = append(want, n)
			}
			var backward []*Node
			for n := l.Tail; n != nil && len(backward) <= len(nodes); n = n.Prev {
				backward = append(backward, n)
			}
			slices.Reverse(backward)
			if forward := slices.Collect(l.Nodes(len(nodes) + 1)); !slices.Equal(forward, want) || !slices.Equal(backward, want) {
				t.Fatalf("from the head %v and from the tail %v, want %v", forward, backward, want)
			}
		}
	})
}

// The head's line belongs to another worker, so touching it would be traffic
// that PostgreSQL does not have.
func TestJoiningAndLeavingAtTheTailLeavesTheHeadAlone(t *testing.T) {
	var l List
	var head, middle, tail Node
	l.PushTail(&head)
	l.PushTail(&middle)
	for _, edit := range []func(*Node){l.PushTail, l.Remove} {
		if edit(&tail); head.Prev != nil || head.Next != &middle {
			t.Errorf("the head's links are %p and %p", head.Prev, head.Next)
		}
	}
}

func TestDescribeNamesEveryBit(t *testing.T) {
	for state, want := range map[uint32]string{
		0:          "0x00000000 (free)",
		0x01000000: "0x01000000 (EXCLUSIVE)",
		0x70000003: "0x70000003 (3 shared, LOCKED, RELEASE_OK, HAS_WAITERS)",
		0x82000000: "0x82000000 (free, unused bits)",
	} {
		if got := Postgres10.Layout().Describe(state); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStringEndsOnALongOrCircularList(t *testing.T) {
	var l List
	nodes := make([]Node, 40)
	for i := range nodes {
		nodes[i].ID, nodes[i].Want = i, WantExclusive
		l.PushTail(&nodes[i])
	}
	if text := l.String(); !strings.HasSuffix(text, "worker 31 (exclusive), and 8 more") {
		t.Error(text)
	}
	l.Tail.Next = l.Head
	if text := l.String(); !strings.HasSuffix(text, "without end") {
		t.Error(text)
	}
}
