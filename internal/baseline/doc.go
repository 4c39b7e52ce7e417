// Package baseline keeps results in a directory, as CLASS/NAME.jsonl, small enough
// to commit, and builds the program again as it was at a baseline's commit.
package baseline
