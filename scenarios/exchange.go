package scenarios

import "github.com/atomstress/atomstress/internal/loops"

func init() {
	register(tightScenario(loops.Exchange, "Exchange a word for an ever new value",
		"Values that come out in an impossible order, or whose errors cancel in their sum."))
}
