// Package casloop adds to one word by two compare-and-swap loops: the one that
// PostgreSQL had until 2017, and the one that replaced it. To count their cache-line transfers:
//
//	atomstress sharing ./casloop --workers 2,4,8,16,32,64,128,256,400 --out pictures
package casloop

import (
	"testing"

	"github.com/atomstress/atomstress/atomics"
)

func BenchmarkFetchAdd(b *testing.B) {
	b.Run("reread", fetchAdd[atomics.Reread])
	b.Run("hoisted", fetchAdd[atomics.Hoisted])
}

func fetchAdd[S atomics.Strategy](b *testing.B) {
	shared := new(struct {
		_    [128]byte
		word uint64
		_    [128]byte
	})
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			atomics.FetchAdd[S](&shared.word, 1)
		}
	})
}
