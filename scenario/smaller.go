package scenario

import (
	"iter"
	"slices"
	"time"
)

// smaller yields valid scenarios that are simpler than s, the boldest cuts
// first. Each lowers something that none raises, so shrinking ends.
func (s Scenario) smaller(defaults Client) iter.Seq[Scenario] {
	return func(yield func(Scenario) bool) {
		for _, edit := range slices.Concat(s.cuts(), s.merges(), s.simplifications()) {
			smaller := s.clone()
			edit(&smaller)
			smaller.repair()
			played := smaller
			played.Defaults = played.Defaults.over(defaults)
			if played.Validate() == nil && !yield(smaller) {
				return
			}
		}
	}
}

type edit func(*Scenario)

func (s Scenario) cuts() []edit {
	var edits []edit
	without := func(from, to int) edit {
		return func(s *Scenario) { s.Steps = slices.Delete(s.Steps, from, min(to, len(s.Steps))) }
	}
	n := len(s.Steps)
	for size := n / 2; size > 1; size /= 2 {
		for from := (n - 1) / size * size; from >= 0; from -= size {
			edits = append(edits, without(from, from+size))
		}
	}
	for _, name := range s.clientNames() {
		if len(s.Clients) > 1 {
			edits = append(edits, func(s *Scenario) { s.dropClient(name) })
		}
	}
	for i := n - 1; i >= 0; i-- {
		edits = append(edits, without(i, i+1))
	}
	// Two steps may only go together, as a stop and the start after it.
	const fewSteps = 9
	for i := 0; i < n && n <= fewSteps; i++ {
		for j := i + 1; j < n; j++ {
			edits = append(edits, func(s *Scenario) { without(j, j+1)(s); without(i, i+1)(s) })
		}
	}
	return edits
}

// merges fold two steps of a kind into one, at the place of either.
func (s Scenario) merges() []edit {
	var edits []edit
	fold := func(from, to int) edit {
		return func(s *Scenario) {
			gone, into := s.Steps[from], &s.Steps[to]
			into.Wait += gone.Wait
			*into.clients() = slices.Compact(slices.Sorted(slices.Values(append(*into.clients(), *gone.clients()...))))
			s.Steps = slices.Delete(s.Steps, from, from+1)
		}
	}
	for j, later := range s.Steps {
		i := j - 1
		for i >= 0 && !slices.Equal(setKeys(s.Steps[i]), setKeys(later)) {
			i--
		}
		if i >= 0 && (later.Wait > 0 || len(*later.clients()) > 0) && later.With == nil {
			edits = append(edits, fold(j, i), fold(i, j))
		}
	}
	return edits
}

func (s Scenario) simplifications() []edit {
	var edits []edit
	offer := func(applies bool, e edit) {
		if applies {
			edits = append(edits, e)
		}
	}
	offer(s.Brokers > 1, func(s *Scenario) { s.Brokers = 0 })
	offer(s.Defaults.Static, func(s *Scenario) { s.Defaults.Static = false })
	offer(s.Defaults.TimePerRecord > 0, func(s *Scenario) { s.Defaults.TimePerRecord, s.Defaults.MaxTimePerRecord = 0, 0 })
	for i, topic := range s.Topics {
		offer(topic.Partitions > 2, func(s *Scenario) { s.Topics[i].Partitions = 1 })
		offer(topic.Partitions > 1, func(s *Scenario) { s.Topics[i].Partitions = (topic.Partitions + 1) / 2 })
	}
	for i, step := range s.Steps {
		if p := step.Produce; p != nil {
			offer(p.Rate != nil && *p.Rate > 0, func(s *Scenario) { s.Steps[i].Produce.Rate, s.Steps[i].Produce.Count = nil, 12 })
			offer(p.Count > 2, func(s *Scenario) { s.Steps[i].Produce.Count = 1 })
			offer(p.Count > 1, func(s *Scenario) { s.Steps[i].Produce.Count /= 2 })
			offer(len(p.Records) > 1, func(s *Scenario) { s.Steps[i].Produce.Records = p.Records[:len(p.Records)/2] })
			offer(len(p.Records) > 1, func(s *Scenario) { s.Steps[i].Produce.Records = p.Records[len(p.Records)/2:] })
		}
		if f := step.Inject; f != nil {
			offer(f.Match.When != nil, func(s *Scenario) { s.Steps[i].Inject.Match.When = nil })
			offer(f.Match.Times > 1, func(s *Scenario) { s.Steps[i].Inject.Match.Times = 1 })
		}
		// Waits stay well above their least: a failure that only just happens is a flaky one.
		offer(step.Wait > Duration(time.Second), func(s *Scenario) { s.Steps[i].Wait = Duration(time.Duration(step.Wait / 4).Round(time.Millisecond)) })
	}
	return edits
}

func (s *Scenario) dropClient(name string) {
	s.Clients = slices.DeleteFunc(s.Clients, func(c Client) bool { return c.Name == name })
	s.Expect.MayExit = slices.DeleteFunc(s.Expect.MayExit, func(client string) bool { return client == name })
	for i := range s.Steps {
		list := s.Steps[i].clients()
		*list = slices.DeleteFunc(*list, func(client string) bool { return client == name })
	}
	s.Steps = slices.DeleteFunc(s.Steps, func(step Step) bool { return mentioned(step)[name] })
}

// mentioned returns the clients that steps name.
func mentioned(steps ...Step) map[string]bool {
	names := map[string]bool{}
	Scenario{Steps: steps}.rewritten(func(l leaf) {
		if l.refers == "client" {
			names[l.String()] = true
		}
	})
	return names
}

// repair drops the steps that a cut has left with nothing to act on, and the
// clients that no step names.
func (s *Scenario) repair() {
	w := newWorld(s)
	s.Steps = slices.DeleteFunc(s.Steps, func(step Step) bool { return w.apply(step) != nil })
	if names := mentioned(s.Steps...); !names[All] {
		s.Clients = slices.DeleteFunc(s.Clients, func(c Client) bool { return !names[c.Name] && !slices.Contains(s.Expect.MayExit, c.Name) })
	}
}
