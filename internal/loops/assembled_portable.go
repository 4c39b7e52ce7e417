//go:build !(amd64 || arm64) || race

package loops

var assembled map[Spec]Loop
