package scenarios

import "github.com/atomstress/atomstress/internal/loops"

func init() {
	register(tightScenario(loops.Add, "Add one to a counter",
		"Results that come in an impossible order, or whose errors cancel in their sum. With result=ignored, any wrong result."))
}
