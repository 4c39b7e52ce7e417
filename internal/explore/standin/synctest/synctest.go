// Package synctest stands in for testing/synctest. The scheduler's clock already
// behaves as a bubble's does.
package synctest

import (
	"github.com/atomstress/atomstress/internal/explore/sched"
	"github.com/atomstress/atomstress/internal/explore/standin/testing"
)

func Test(t *testing.T, f func(*testing.T)) { t.Bubble(f) }
func Wait()                                 { sched.Current().Idle("synctest.Wait") }
