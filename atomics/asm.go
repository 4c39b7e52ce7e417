//go:build (amd64 || arm64) && !race

package atomics

import "github.com/atomstress/atomstress/internal/cpu"

// Assembly reports whether the strategies are the instructions they describe.
// It is false under the race detector and on platforms other than amd64 and
// arm64, where they are portable Go and every loop reads again.
const Assembly = true

// maxPauses reaches the assembly through go_asm.h.
//
//lint:ignore U1000 staticcheck does not read assembly
const maxPauses = cpu.MaxPauses

func pause()
