package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/atomstress/atomstress/internal/measure/child"
)

// relay answers a sweep by asking the real binary, which ends when this process does.
type relay struct {
	binary   string
	requests *json.Encoder
	replies  *bufio.Reader
}

func (r *relay) start() error {
	command := exec.Command(r.binary, child.Argument)
	command.Stderr = os.Stderr
	in, err := command.StdinPipe()
	if err != nil {
		return err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	r.requests, r.replies = json.NewEncoder(in), bufio.NewReader(out)
	return command.Start()
}

func (r *relay) answer(request child.Request) (child.Reply, error) {
	if r.requests == nil {
		if err := r.start(); err != nil {
			return child.Reply{}, err
		}
	}
	err := r.requests.Encode(request)
	for err == nil {
		var line string
		var reply child.Reply
		line, err = r.replies.ReadString('\n')
		if text, marked := strings.CutPrefix(line, child.ReplyMark); marked {
			if err = json.Unmarshal([]byte(text), &reply); err == nil && !reply.Alive {
				return reply, nil
			}
		}
	}
	return child.Reply{}, fmt.Errorf("%s gave no answer: %w", r.binary, err)
}
