package scenario

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"
)

// Generator draws scenarios. The zero value draws up to four clients on one
// topic, in any protocol, with every move of [DefaultMoves].
//
// Each scenario uses only about half of the moves, a different half each time.
// That lets a few kinds of fault pile up, which an even mix hardly ever does.
type Generator struct {
	// Runs is how many scenarios [Generator.Scenarios] yields. The default is 100.
	Runs int
	// Seed decides which.
	Seed uint64

	// Base holds what every scenario has in common: the group, topics, timings,
	// promises, and steps to begin with. What it leaves unset is drawn.
	Base Scenario
	// Protocols are those to draw from, unless Base chooses. The default is all three.
	Protocols []Protocol
	// MaxClients is how many clients there are, unless Base lists them. The default is 4.
	MaxClients int
	// MaxMoves limits a scenario's length. The default is 8.
	MaxMoves int

	// Moves are the kinds of thing that may happen. The default is [DefaultMoves].
	Moves []Move
	// Weights replace those of the moves that they name. Zero rules a move out.
	Weights map[string]int
	// Upstream leaves out the faults that cannot be injected before a real cluster.
	// [Runner.Check] sets it if the runner has one.
	Upstream bool
	// Vary, if set, draws more of a scenario's settings before its steps are drawn.
	Vary func(*rapid.T, *Scenario)
}

// Move is one kind of thing that happens in generated scenarios.
type Move struct {
	Name string
	// Weight is how often it is chosen, against the others.
	Weight int
	// Draw returns its steps, or none if it does not fit the world as it is. A
	// fault that it injects should end by itself, and is made optional.
	Draw func(*rapid.T, *World) []Step
}

// Only returns the default moves with these names. It panics on an unknown one.
func Only(names ...string) []Move {
	all := DefaultMoves()
	var moves []Move
	for _, name := range names {
		if err := unknown("move", name, moveNames(all)); err != nil {
			panic("scenario.Only: " + err.Error())
		}
		move := all[slices.Index(moveNames(all), name)]
		move.Weight = max(move.Weight, 1)
		moves = append(moves, move)
	}
	return moves
}

func moveNames(moves []Move) []string {
	var names []string
	for _, move := range moves {
		names = append(names, move.Name)
	}
	return names
}

// Validate reports a weight that names no move, or a base that cannot be played.
func (g Generator) Validate() (err error) {
	for _, name := range sortedKeys(g.Weights) {
		if err := unknown("move", name, moveNames(g.moves())); err != nil {
			return fmt.Errorf("generator: %w", err)
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("generator: %v", cause)
		}
	}()
	g.Scenario(0)
	return nil
}

func (g Generator) moves() []Move {
	moves := slices.Clone(g.Moves)
	if moves == nil {
		moves = DefaultMoves()
	}
	for i, move := range moves {
		if weight, ok := g.Weights[move.Name]; ok {
			moves[i].Weight = weight
		}
	}
	return moves
}

// Rapid returns the generator for use in a property of your own. Prefer
// [Runner.Check]: rapid's shrinking gives up on a failure that does not repeat.
func (g Generator) Rapid() *rapid.Generator[Scenario] { return rapid.Custom(g.draw) }

// Scenario returns the nth scenario of the seed, counting from 0, and the same
// one each time. It panics if the generator is not valid.
func (g Generator) Scenario(n int) Scenario {
	s := g.Rapid().Example(int(rand.NewPCG(g.Seed, uint64(n)).Uint64()))
	s.Name = fmt.Sprintf("%s-%d-%d", cmp.Or(s.Name, "seed"), g.Seed, n)
	return s
}

// Scenarios yields the seed's first Runs scenarios.
func (g Generator) Scenarios() iter.Seq[Scenario] {
	return func(yield func(Scenario) bool) {
		for n := range cmp.Or(g.Runs, 100) {
			if !yield(g.Scenario(n)) {
				return
			}
		}
	}
}

func (g Generator) draw(t *rapid.T) Scenario {
	s := g.drawSetting(t)
	base := s.Steps
	s.Steps = slices.Concat(base, []Step{Wait(1)})
	if err := s.Validate(); err != nil {
		panic(err)
	}
	s.Steps = nil
	w := newWorld(&s)
	take := func(move string, steps ...Step) {
		for _, step := range steps {
			if step.Inject != nil && move != "" {
				step.Inject = new(step.Inject.MayMiss())
			}
			if err := w.apply(step); err != nil {
				panic(fmt.Errorf("move %q drew the step %q: %w", move, step, err))
			}
			s.Steps = append(s.Steps, step)
		}
	}
	take("", base...)
	if len(base) == 0 {
		take("", drawOpening(t, w)...)
	}
	swarm := slices.DeleteFunc(g.moves(), func(m Move) bool { return m.Weight <= 0 })
	if some := slices.DeleteFunc(slices.Clone(swarm), func(Move) bool { return chance(t, 2) }); len(some) > 1 {
		swarm = some
	}
	for moves := 1 + uniform(t, cmp.Or(g.MaxMoves, 8)); moves > 0 && len(swarm) > 0; moves-- {
		move := pickWeighted(t, swarm)
		steps := move.Draw(t, w)
		if g.Upstream && slices.ContainsFunc(steps, func(s Step) bool { return s.Inject != nil && s.Inject.ValidateUpstream() != nil }) {
			continue
		}
		if take(move.Name, steps...); len(steps) > 0 && (moves == 1 || !chance(t, 3)) {
			take("", drawPause(t, w, steps[len(steps)-1]))
		}
	}
	if stopped := w.Stopped(); len(w.Running()) == 0 {
		take("", Start(stopped[0]))
	}
	return s
}

func (g Generator) drawSetting(t *rapid.T) Scenario {
	s := g.Base.clone()
	s.Seed = cmp.Or(s.Seed, uint64(uniform(t, 1000)))
	s.Brokers = cmp.Or(s.Brokers, pick(t, 1, 1, 2, 3))
	if len(s.Topics) == 0 {
		s.Topics = []Topic{{Name: "orders"}}
	}
	for i := range s.Topics {
		s.Topics[i].Partitions = cmp.Or(s.Topics[i].Partitions, pick[int32](t, 1, 2, 3, 4, 6))
	}
	for i := 0; len(g.Base.Clients) == 0 && i < cmp.Or(g.MaxClients, 4); i++ {
		s.Clients = append(s.Clients, Client{Name: "c" + strconv.Itoa(i+1)})
	}
	d := &s.Defaults
	switch {
	case d.Protocol != "" || d.Assignor != nil:
	case len(g.Protocols) > 0:
		d.Protocol = pick(t, g.Protocols...)
	default:
		d.Protocol = pick(t, Eager, Cooperative, KIP848)
	}
	// Slow enough to be caught in the middle of a batch, and too quick to outlast a rebalance.
	heartbeat := s.resolve(Client{}).Heartbeat
	d.TimePerRecord = cmp.Or(d.TimePerRecord, pick(t, 0, heartbeat/50, heartbeat/10))
	if g.Vary != nil {
		g.Vary(t, &s)
	}
	return s
}

// VaryClients is a [Generator.Vary] for a consumer that follows all of its
// [Client], as [Builtin] does. It draws the assignor, static membership, the
// batch size and any commit style that loses nothing.
func VaryClients(t *rapid.T, s *Scenario) {
	d := &s.Defaults
	if d.Assignor == nil {
		d.Assignor = []string{pick(t, assignors[d.Protocol]...)}
	}
	d.Commit = cmp.Or(d.Commit, pick(t, CommitAuto, CommitSync, CommitAsync, CommitAsyncThenSync))
	d.RecordsPerPoll = cmp.Or(d.RecordsPerPoll, pick(t, 1, 10, 100))
	if chance(t, 5) {
		// What is left of a crashed instance can rightly keep its successor out.
		d.Static, s.Expect.MayExit = true, []string{All}
	}
}

func drawOpening(t *rapid.T, w *World) []Step {
	clients := w.Stopped()
	steps := []Step{Start(clients[:1+uniform(t, min(len(clients), 3))]...)}
	if topics := w.Topics(); len(topics) > 0 && chance(t, 2) {
		steps = append(steps, ProduceSteadily(pick(t, topics...), 2/time.Duration(w.timings().Heartbeat).Seconds()))
	} else if len(topics) > 0 {
		steps = append(steps, drawProduce(t, w)...)
	}
	if !chance(t, 4) {
		steps = append(steps, awaitCalm(w))
	}
	return steps
}

// drawPause gives a move time to take effect.
func drawPause(t *rapid.T, w *World, after Step) Step {
	heartbeat := w.timings().Heartbeat
	switch {
	case after.Inject != nil && !chance(t, 4):
		return Step{Wait: after.Inject.Lasts + 3*heartbeat}
	case chance(t, 2):
		return awaitCalm(w)
	}
	return Step{Wait: pick(t, heartbeat/10, heartbeat/2, 3*heartbeat)}
}

// awaitCalm is optional, since a fault may keep the group from settling.
func awaitCalm(w *World) Step {
	return Step{Await: &Condition{Until: Stable, Optional: true, Timeout: 2 * w.timings().SessionTimeout}}
}

func (w *World) timings() Client { return w.scenario.resolve(Client{}) }

// uniform draws from [0, n). rapid's own integers favour small values and
// edges, which would bend the weights.
func uniform(t *rapid.T, n int) int {
	drawn, span := 0, 1
	for ; span < 16*n && span%n != 0; span *= 2 {
		if drawn *= 2; coin.Draw(t, "bit") {
			drawn++
		}
	}
	return drawn * n / span
}

var coin = rapid.Bool()

// chance is true one time in n.
func chance(t *rapid.T, n int) bool { return uniform(t, n) == n-1 }

func pick[V any](t *rapid.T, among ...V) V { return among[uniform(t, len(among))] }

func pickWeighted(t *rapid.T, moves []Move) Move {
	total := 0
	for _, move := range moves {
		total += move.Weight
	}
	drawn := uniform(t, total)
	return moves[slices.IndexFunc(moves, func(m Move) bool { drawn -= m.Weight; return drawn < 0 })]
}
