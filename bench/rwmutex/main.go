// Rwmutex races lwlock.RWMutex against sync.RWMutex in plain loops that share no
// code with atomstress's harness, and prints ratios and waits as Markdown.
//
//	go run ./bench/rwmutex
//	go run ./bench/rwmutex --workers 2,2000 --reads 90,99 --work 5us
package main

import (
	"os"

	"github.com/alecthomas/kong"
)

func main() {
	var g grid
	command := kong.Parse(&g, kong.Description("Race lwlock.RWMutex against sync.RWMutex in plain loops."))
	command.FatalIfErrorf(g.Write(os.Stdout))
}
