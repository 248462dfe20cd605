package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/internal/suggest"
)

const defaultWait = 30 * time.Second

// conditions are the values of [Wait.Until].
var conditions = []string{"stable", "drained", "hit", "decided"}

// Wait is the body of POST /v1/wait.
type Wait struct {
	Until   string          `json:"until"`
	Group   string          `json:"group,omitempty"`
	Members *int            `json:"members,omitempty"`
	Clients []string        `json:"clients,omitempty"`
	Fault   string          `json:"fault,omitempty"`
	Hits    int             `json:"hits,omitzero"`
	Timeout faults.Duration `json:"timeout,omitzero"`
}

func (w Wait) validate() error {
	ofGroup, sized := w.Until == "stable" || w.Until == "drained", w.Members != nil || w.Clients != nil
	switch {
	case !slices.Contains(conditions, w.Until):
		return fmt.Errorf(`unknown condition %q in "until" (%s)`, w.Until, suggest.Hint(w.Until, conditions))
	case ofGroup != (w.Group != ""):
		return errors.New(`"stable" and "drained" need a "group", and no other condition takes one`)
	case sized != (w.Until == "stable") || w.Members != nil && w.Clients != nil:
		return errors.New(`"stable" needs either "members" or "clients", and no other condition takes them`)
	case (w.Fault != "") != (w.Until == "hit") || w.Hits != 0 && w.Fault == "":
		return errors.New(`"hit" needs a "fault", and no other condition takes one, or "hits"`)
	case w.Timeout < 0 || w.Hits < 0 || w.Members != nil && *w.Members < 0:
		return errors.New(`"timeout", "hits" and "members" cannot be negative`)
	}
	return nil
}

func wait(c *call) error {
	var w Wait
	if err := c.decode(&w); err != nil {
		return err
	}
	if err := w.validate(); err != nil {
		return err
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(c.Context(), cmp.Or(time.Duration(w.Timeout), defaultWait))
	defer cancel()
	if err := c.await(ctx, w); err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return refuse(http.StatusGatewayTimeout, "%v", err)
		}
		return err
	}
	return c.reply(http.StatusOK, map[string]string{"waited": time.Since(began).Round(time.Millisecond).String()})
}

func (c *call) await(ctx context.Context, w Wait) error {
	switch {
	case w.Members != nil:
		return c.run.AwaitStable(ctx, w.Group, *w.Members)
	case w.Clients != nil:
		return c.run.AwaitMembers(ctx, w.Group, w.Clients...)
	case w.Until == "drained":
		return c.run.AwaitDrained(ctx, w.Group)
	case w.Until == "decided":
		return c.awaitDecided(ctx)
	}
	injected, err := c.fault(w.Fault)
	if err != nil {
		return err
	}
	return c.run.AwaitHits(ctx, injected, max(w.Hits, 1))
}

// awaitDecided returns once more waiting would change no verdict. That depends
// on time passing as well as on events, so it asks at intervals.
func (c *call) awaitDecided(ctx context.Context) error {
	const shortestRest = 20 * time.Millisecond
	for {
		began := time.Now()
		h, err := c.run.History().WithPromises(c.config.Criteria.Promises...)
		if err != nil {
			return err
		}
		state := assertions.Patience(h)
		if state.Done {
			return nil
		}
		select {
		case <-time.After(max(shortestRest, 4*time.Since(began))):
		case <-c.run.Ended():
			return fakebroker.ErrClosed
		case <-ctx.Done():
			return fmt.Errorf("the verdicts are not decided yet: awaiting %s: %w", state.Awaiting, ctx.Err())
		}
	}
}
