package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"

	"github.com/atomstress/atomstress/internal/disasm"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/sys"
)

// Serve answers requests from standard input until it closes or one fails.
func Serve(c plan.Catalog) error {
	// The terminal's signals reach the whole group. Ctrl-Z must stop a child, but
	// Ctrl-C is for the sweep to act on.
	signal.Ignore(os.Interrupt)
	s := server{catalog: c, replies: os.Stdout, note: inheritedNote()}
	os.Stdout = os.Stderr // A scenario that prints must not garble the replies.
	requests := json.NewDecoder(os.Stdin)
	for {
		var request Request
		if err := requests.Decode(&request); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s is for atomstress's own use: %w", ChildArgument, err)
		}
		reply, err := s.answer(request)
		if err != nil {
			s.fail(err)
			return err
		}
		reply.CPU = sys.ProcessUsage()
		s.send(reply)
	}
}

type server struct {
	catalog   plan.Catalog
	note      Note
	pool      *pool
	instances []*instance

	sending sync.Mutex
	replies io.Writer
}

func (s *server) fail(err error) {
	_, faulty := errors.AsType[*fault](err)
	s.send(Reply{Error: err.Error(), Fault: faulty})
}

func (s *server) send(reply Reply) {
	s.sending.Lock()
	defer s.sending.Unlock()
	text, err := json.Marshal(reply)
	if err == nil {
		_, err = fmt.Fprintf(s.replies, "\n%s%s\n", ReplyMark, text)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot reply to the sweep:", err)
		os.Exit(1)
	}
}

func (s *server) answer(request Request) (reply Reply, err error) {
	switch {
	case request.Describe:
		reply.Offer = Describe(s.catalog)
	case request.Job != nil && s.pool == nil:
		err = s.start(*request.Job)
	case s.pool == nil:
		err = errors.New("the sweep gave no job")
	case request.Slice != nil && uint(request.Slice.Variant) < uint(len(s.instances)):
		s.note.write(request.Slice.Variant)
		reply.Outcome = new(Outcome)
		*reply.Outcome, err = s.instances[request.Slice.Variant].Run(request.Slice.Order)
	case request.Finish:
		return s.finish()
	default:
		err = errors.New("the sweep made a request that this build does not know")
	}
	return reply, err
}

func (s *server) finish() (reply Reply, err error) {
	for i, instance := range s.instances {
		s.note.write(i)
		if err := instance.finish(); err != nil {
			return reply, err
		}
	}
	placement, misplaced := s.pool.placement()
	if reply.Placement = &placement; misplaced != nil {
		reply.Warning = misplaced.Error()
	}
	return reply, nil
}

// Describe returns what this build offers of c.
func Describe(c plan.Catalog) *Offer {
	offer := &Offer{Tool: Tool(), Race: Race(), Loads: true, Scenarios: map[string]Menu{}}
	offer.Tool.Shapes = disasm.Summary()
	for _, s := range c {
		offer.Scenarios[s.Name] = Menu{plan.VariantNames(s), plan.ParamNames(s), s.Yardstick.Name}
	}
	return offer
}
