package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
)

// roleVariable carries a role, as JSON, from this program to its children.
const roleVariable = "ATOMSTRESS_PEERS_ROLE"

// role is what this program is when a sweep starts it as a child. With no field
// set it is atomstress with the clock scenario.
type role struct {
	// Become is a binary to turn into.
	Become string
	// Peer is a program to stand in for.
	Peer *peer
	// Ours is what the twin stands in for. Without it the twin is atomstress's own child.
	Ours *peer
	// Log is the file for what the taps on both sides see.
	Log string
}

// twin is set by the linker in a second build of this program. Nothing else tells
// the children of a sweep's two sides apart.
var twin string

func playRole() error {
	var r role
	if err := json.Unmarshal([]byte(os.Getenv(roleVariable)), &r); err != nil {
		return fmt.Errorf("%s is for this program's own use", harness.ChildArgument)
	}
	t := &tap{log: r.Log, Ours: twin != ""}
	if t.Ours {
		r.Peer = r.Ours
	}
	switch {
	case r.Become != "":
		return syscall.Exec(r.Become, os.Args, os.Environ())
	case r.Peer != nil:
		// After a blocking read the runtime's monitor would poll through the other side's slice.
		if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
			return err
		}
		s, requests := &standIn{peer: *r.Peer}, os.NewFile(uintptr(syscall.Stdin), "requests")
		return serve(func(request harness.Request) (harness.Reply, error) { return t.pass(request, s.answer) }, requests, os.Stdout)
	}
	c, err := plan.NewCatalog(clockScenario)
	if err != nil {
		return err
	}
	if t.Ours {
		return harness.ServeThrough(c, t.pass)
	}
	return harness.Serve(c)
}

func serve(answer harness.Answer, in io.Reader, out io.Writer) error {
	for requests := json.NewDecoder(in); ; {
		var request harness.Request
		if err := requests.Decode(&request); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		reply, err := answer(request)
		if err != nil {
			reply = harness.Reply{Error: err.Error()}
		}
		text, err := json.Marshal(reply)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s%s\n", harness.ReplyMark, text); err != nil {
			return err
		}
	}
}
