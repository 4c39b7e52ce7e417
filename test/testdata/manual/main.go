// This package gives the manual's Go snippets the surroundings that they leave out.
package main

import (
	"example.com/mylocks/ticket"

	"github.com/atomstress/atomstress/cli"
	"github.com/atomstress/atomstress/scenarios"
)

// SNIPPET func main()
