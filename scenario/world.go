package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/fakebroker/faults"
)

// World is what the steps of a scenario have done so far, as far as that is
// known without playing them. A [Move] reads it to draw a step that fits.
type World struct {
	scenario *Scenario
	clients  map[string]Client
	running  map[string]bool
	blocked  map[string]bool
	// faults holds each named fault, and whether it has not been removed.
	faults map[string]bool
	// partitions holds the size of each topic that exists, or may.
	partitions map[string]int32
}

func newWorld(s *Scenario) *World {
	w := &World{s, map[string]Client{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]int32{}}
	for _, c := range s.Clients {
		w.clients[c.Name] = c
	}
	for _, topic := range s.Topics {
		if !topic.Absent {
			w.partitions[topic.Name] = max(topic.Partitions, 1)
		}
	}
	return w
}

// Running returns the clients that have been started and not ended.
func (w *World) Running() []string { return w.having(w.running, true) }

// Stopped returns the clients that do not run.
func (w *World) Stopped() []string { return w.having(w.running, false) }

// Topics returns the topics that exist.
func (w *World) Topics() []string { return sortedKeys(w.partitions) }

// Partitions returns how many partitions a topic is sure to have.
func (w *World) Partitions(topic string) int32 { return w.partitions[topic] }

// Brokers returns the size of the cluster.
func (w *World) Brokers() int { return max(w.scenario.Brokers, 1) }

// Client returns a client's settings, with defaults filled in.
func (w *World) Client(name string) Client { return w.scenario.resolve(w.clients[name]) }

// FaultName returns a name that no fault has had.
func (w *World) FaultName() string {
	for n := len(w.faults) + 1; ; n++ {
		if _, used := w.faults["f"+strconv.Itoa(n)]; !used {
			return "f" + strconv.Itoa(n)
		}
	}
}

func (w *World) having(state map[string]bool, want bool) []string {
	return slices.DeleteFunc(w.scenario.clientNames(), func(name string) bool { return state[name] != want })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (s *Scenario) validateSteps() error {
	if len(s.Steps) == 0 {
		return at(errors.New("list at least one step"), "steps")
	}
	w := newWorld(s)
	for i, step := range s.Steps {
		if err := w.apply(step); err != nil {
			return at(err, "steps", strconv.Itoa(i))
		}
	}
	return nil
}

// apply takes a step, or says why it cannot be taken.
func (w *World) apply(step Step) error {
	keys := slices.DeleteFunc(setKeys(step), func(key string) bool { return key == "with" })
	switch {
	case len(keys) == 0:
		return errors.New("the step does nothing")
	case len(keys) > 1:
		return fmt.Errorf("the step does several things (%s); start each with its own dash", strings.Join(keys, ", "))
	case step.With != nil && len(step.Start)+len(step.Restart) == 0:
		return at(errors.New("with goes beside start or restart"), "with")
	}
	var err error
	switch {
	case step.Resubscribe != nil:
		err = w.resubscribe(*step.Resubscribe)
	case step.Produce != nil:
		err = cmp.Or(step.Produce.validate(), w.needTopic(step.Produce.Topic))
	case step.SetOffsets != nil:
		err = w.needTopic(step.SetOffsets.Topic)
	case step.Inject != nil:
		err = w.inject(*step.Inject)
	case step.Release != "":
		err = w.needFault(step.Release)
	case step.Remove != "":
		if err = w.needFault(step.Remove); err == nil {
			w.faults[step.Remove] = false
		}
	case step.Await != nil:
		err = w.await(*step.Await)
	default:
		return w.applyToClients(step, keys[0])
	}
	return at(err, keys[0])
}

func (w *World) applyToClients(step Step, verb string) error {
	names := w.named(step)
	for i, name := range names {
		var err error
		switch {
		case slices.Contains(names[max(0, i-100):i], name):
			err = fmt.Errorf("client %q is named twice", name)
		case verb == "start" && w.running[name]:
			err = fmt.Errorf("client %q is running already", name)
		case verb != "start" && !w.running[name]:
			err = fmt.Errorf("client %q is not running at this point", name)
		case verb == "unblock" && !w.blocked[name]:
			err = fmt.Errorf("client %q is not blocked at this point", name)
		}
		if err != nil {
			return at(err, verb)
		}
		if step.With != nil {
			if err := w.change(name, *step.With); err != nil {
				return at(err, "with")
			}
		}
	}
	for _, name := range names {
		w.running[name], w.blocked[name] = verb != "stop" && verb != "crash", verb == "block"
	}
	return nil
}

// named returns the clients that a step is about. [All] is all to whom it can apply.
func (w *World) named(step Step) []string {
	switch names := *step.clients(); {
	case !slices.Contains(names, All):
		return names
	case len(step.Start) > 0:
		return w.Stopped()
	case len(step.Unblock) > 0:
		return w.having(w.blocked, true)
	}
	return w.Running()
}

func (w *World) change(name string, with Client) error {
	if with.Name != "" || with.Group != "" {
		return errors.New("a client keeps its name and its group")
	}
	changed := with.over(w.clients[name])
	if err := cmp.Or(with.validateAlone(), w.scenario.resolve(changed).validateResolved()); err != nil {
		return err
	}
	w.clients[name] = changed
	return nil
}

func (w *World) resubscribe(to Subscription) error {
	switch {
	case !w.running[to.Client]:
		return fmt.Errorf("client %q is not running at this point", to.Client)
	case len(to.Topics) == 0 && to.Pattern == "":
		return errors.New("give topics or a pattern")
	}
	w.blocked[to.Client] = false
	return w.change(to.Client, Client{Topics: to.Topics, Pattern: to.Pattern})
}

func (p *Production) validate() error {
	kinds := slices.DeleteFunc(setKeys(*p), func(key string) bool { return key == "topic" || key == "partition" })
	switch {
	case len(kinds) != 1:
		return errors.New("give one of count, records and rate")
	case p.Partition != nil && *p.Partition < 0:
		return at(fmt.Errorf("%d is negative", *p.Partition), "partition")
	case p.Rate != nil:
		return within(*p.Rate, maxRecords, "rate")
	}
	return within(p.Count, maxRecords, "count")
}

func (w *World) needTopic(name string) error {
	if name = cmp.Or(name, w.scenario.Topics[0].Name); w.partitions[name] == 0 {
		return fmt.Errorf("topic %q does not exist at this point", name)
	}
	return nil
}

func (w *World) needFault(name string) error {
	if _, known := w.faults[name]; known {
		return nil
	}
	return fmt.Errorf("%w; name it in an earlier inject step", unknown("fault", name, sortedKeys(w.faults)))
}

func (w *World) inject(f faults.Fault) error {
	if err := f.Validate(); err != nil {
		return err
	}
	e := f.Effect
	size := cmp.Or(e.AddPartitions, e.CreateTopic, e.RecreateTopic, &faults.TopicSize{})
	atOnce := f.Match.When == nil && len(f.Match.APIs) == 0 && f.Match.Step == "" && f.Match.Func == nil
	switch {
	case w.faults[f.Name]:
		return at(fmt.Errorf("a fault named %q has been injected and not removed", f.Name), "name")
	case size.Partitions > maxPartitions:
		return within(size.Partitions, maxPartitions, "effect")
	case e.RestartBroker != nil && (e.RestartBroker.Broker < 0 || int(e.RestartBroker.Broker) >= w.Brokers()):
		return at(fmt.Errorf("there is no broker %d: they are numbered 0 to %d", e.RestartBroker.Broker, w.Brokers()-1), "effect")
	case e.CreateTopic != nil, e.RecreateTopic != nil && size.Partitions > 0:
		w.partitions[size.Topic] = size.Partitions
	case e.AddPartitions != nil && atOnce && w.partitions[size.Topic] > 0:
		w.partitions[size.Topic] += size.Partitions
	case e.DeleteTopic != "" && atOnce:
		delete(w.partitions, e.DeleteTopic)
	}
	if f.Name != "" {
		w.faults[f.Name] = true
	}
	return nil
}

func (w *World) await(c Condition) error {
	kinds := slices.DeleteFunc(setKeys(c), func(key string) bool { return !slices.Contains([]string{"until", "hit", "step", "processed"}, key) })
	switch {
	case len(kinds) != 1:
		return errors.New("give one of until, hit, step and processed")
	case c.Members != nil && c.Until != Stable:
		return at(errors.New(`members goes with "until: stable"`), "members")
	case c.Client != "" && (c.Until != "" || c.Hit != ""):
		return at(errors.New("client goes with step or processed"), "client")
	case c.Group != "" && c.Until == "" && c.Step == "":
		return at(errors.New("group goes with until or step"), "group")
	case c.Nth != 0 && c.Hit == "" && c.Step == "":
		return at(errors.New("nth goes with hit or step"), "nth")
	case c.Hit != "":
		return w.needFault(c.Hit)
	case c.Step != "":
		return new(faults.Step).UnmarshalText([]byte(c.Step))
	}
	return nil
}
