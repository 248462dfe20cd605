package coordinator_test

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

// tracer writes down everything that goes in and comes out.
type tracer struct{ strings.Builder }

func (t *tracer) request(token coordinator.Token, r kmsg.Request) {
	if t != nil {
		fmt.Fprintf(t, "#%d %s %x\n", token, kmsg.NameForKey(r.Key()), r.AppendTo(nil))
	}
}

func (t *tracer) output(out coordinator.Output) {
	if t == nil {
		return
	}
	for _, e := range out.Events {
		fmt.Fprintln(t, " ", e.At.Sub(dawn), e.Kind, e.Type, e.Generation, e.Cause, e.Member, e.Replaced, e.State, e.Members, e.Partitions)
	}
	for _, reply := range out.Replies {
		if fmt.Fprintf(t, "  #%d answered", reply.Token); reply.Body != nil {
			fmt.Fprintf(t, " %x", reply.Body.AppendTo(nil))
		}
		fmt.Fprintln(t)
	}
	fmt.Fprintln(t, "  wrote", out.Records)
}
