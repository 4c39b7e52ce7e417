package model

import "github.com/atomstress/atomstress/internal/verify/program"

// addCombined adds the cases of the 64-bit buffer word.
func addCombined(add func(program.Setup, ...string)) {
	// A fetch-or whose result is used is a loop under every strategy.
	resident := program.Setup{Strategy: "tuned", Combined: true, Buffers: 1, Resident: 1, Pages: 1}
	add(resident, "pin,pin", "pin,header", "header,header", "change,header", "change,change", "change,look", "change,lookleave",
		"change,hintleave", "hint,hint", "hint,look", "upgrade,upgrade", "upgrade,hintleave", "hint+flush,upgrade",
		"clean,pin", "clean,header", "clean,lookleave", "clean,clean", "clean,signal+pin", "tryclean,look",
		"lookleave,hintleave,hintleave", "change,hintleave,lookleave", "clean,pin,pin")
	resident.Strategy = "reread"
	add(resident, "change,lookleave", "clean,pin")
	add(program.Setup{Strategy: "tuned", Combined: true, Buffers: 1, Resident: 1, Pages: 3}, "read0,read1", "write0,read1")
}
