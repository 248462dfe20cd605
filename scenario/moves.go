package scenario

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
)

// DefaultMoves returns what may happen in a generated scenario. Each is
// something that a real cluster, network or deploy does to a consumer. Those
// that destroy records have no weight until [Generator.Weights] gives them one.
func DefaultMoves() []Move {
	return []Move{
		{"join", 8, drawJoin},
		{"leave", 5, onRunning(func(_ *rapid.T, _ *World, c string) []Step { return []Step{Stop(c)} })},
		{"crash", 4, onRunning(func(_ *rapid.T, _ *World, c string) []Step { return []Step{Crash(c)} })},
		{"restart", 3, onRunning(func(_ *rapid.T, _ *World, c string) []Step { return []Step{Restart(c)} })},
		{"resubscribe", 2, onRunning(drawResubscribe)},
		{"produce", 5, drawProduce},
		{"block", 5, onRunning(drawBlock)},
		{"crash-at-step", 3, onRunning(drawCrashAtStep)},

		{"drop-heartbeats", 3, clientFault(func(d aim) faults.Fault { return faults.DropHeartbeats(d.client).For(d.outage()) })},
		{"delay-polls", 2, clientFault(func(d aim) faults.Fault { return faults.DelayPolls(d.client, d.lag()).For(d.outage()) })},
		{"delay-rejoin", 2, clientFault(func(d aim) faults.Fault { return faults.DelayRejoin(d.client, d.outage()).Once() })},
		{"isolate", 2, clientFault(func(d aim) faults.Fault { return faults.Isolate(d.client).For(d.outage()) })},
		{"error", 5, clientFault(aim.retriableError)},
		{"lose-reply", 3, clientFault(func(d aim) faults.Fault { return faults.LoseReply(d.client, d.api()).Times(pick(d.t, 1, 1, 2)) })},
		{"close", 2, clientFault(func(d aim) faults.Fault { return faults.Close(d.client, d.api()).Times(pick(d.t, 1, 1, 3)) })},
		{"delay", 3, clientFault(aim.delay)},
		{"expire", 2, clientFault(func(d aim) faults.Fault { return d.sometimesAtRequest(faults.Expire(d.client)) })},
		{"fence", 1, clientFault(func(d aim) faults.Fault { return d.sometimesAtRequest(faults.Fence(d.client)) })},

		{"rebalance", 2, clientFault(func(d aim) faults.Fault { return d.sometimesAtRequest(faults.Rebalance(d.settings.Group)) })},
		{"move-coordinator", 2, clientFault(func(d aim) faults.Fault {
			return d.sometimesAtRequest(faults.MoveCoordinator(d.settings.Group, d.lag()))
		})},
		{"restart-broker", 1, clientFault(func(d aim) faults.Fault { return faults.RestartBroker(int32(uniform(d.t, d.w.Brokers())), d.outage()) })},
		{"add-partitions", 3, clientFault(func(d aim) faults.Fault {
			return d.sometimesAtRequest(faults.AddPartitions(d.topic, pick[int32](d.t, 1, 2)))
		})},
		{"move-leader", 1, clientFault(func(d aim) faults.Fault { return faults.MoveLeader(d.topic, d.partition()) })},
		{"leaderless", 1, clientFault(func(d aim) faults.Fault { return faults.Leaderless(d.topic, d.partition()).For(d.outage()) })},
		{"recreate-topic", 0, clientFault(func(d aim) faults.Fault { return faults.RecreateTopic(d.topic) })},
		{"advance-log-start", 0, clientFault(func(d aim) faults.Fault { return faults.AdvanceLogStart(d.topic, d.partition(), -1) })},
	}
}

func drawJoin(t *rapid.T, w *World) []Step {
	if stopped := w.Stopped(); len(stopped) > 0 {
		return []Step{Start(pick(t, stopped...))}
	}
	return nil
}

func drawProduce(t *rapid.T, w *World) []Step {
	if topics := w.Topics(); len(topics) > 0 {
		return []Step{Produce(pick(t, topics...), pick(t, 1, 5, 12, 30))}
	}
	return nil
}

func onRunning(draw func(t *rapid.T, w *World, client string) []Step) func(*rapid.T, *World) []Step {
	return func(t *rapid.T, w *World) []Step {
		if running := w.Running(); len(running) > 0 {
			return draw(t, w, pick(t, running...))
		}
		return nil
	}
}

// drawResubscribe keeps to the topics that the client began with, which it can decode.
func drawResubscribe(t *rapid.T, w *World, client string) []Step {
	s := w.scenario
	all := s.resolve(s.Clients[slices.Index(s.clientNames(), client)]).Topics
	some := slices.DeleteFunc(slices.Clone(all), func(string) bool { return chance(t, 2) })
	if len(some) == 0 || slices.Equal(some, w.Client(client).Topics) {
		return nil
	}
	return []Step{Resubscribe(client, some...)}
}

// drawBlock catches an application in the middle of a batch, and has something
// happen to it there.
func drawBlock(t *rapid.T, w *World, client string) []Step {
	d := aim{t: t, w: w, settings: w.Client(client)}
	steps := slices.Concat([]Step{Block(client)}, drawProduce(t, w), []Step{{Wait: 3*d.settings.Heartbeat + d.settings.CommitInterval}})
	switch pick(t, "crash", "stop", "join", "wait") {
	case "crash":
		return append(steps, Crash(client))
	case "stop":
		return append(steps, Stop(client))
	case "join":
		steps = append(steps, drawJoin(t, w)...)
	}
	return append(steps, Wait(d.outage()), Unblock(client))
}

// drawCrashAtStep kills a client while one of its requests, or the reply, is on the way.
func drawCrashAtStep(t *rapid.T, w *World, client string) []Step {
	name, c := w.FaultName(), w.Client(client)
	hold := faults.Hold(client).Named(name).Once()
	hold.Match.Step = pick(t, faults.Committing, faults.Releasing, faults.Assigned)
	if chance(t, 2) {
		hold = hold.Afterwards()
	}
	cause := drawJoin(t, w)
	if hold.Match.Step == faults.Committing {
		cause = drawProduce(t, w)
	}
	hit := Step{Await: &Condition{Hit: name, Optional: true, Timeout: 5*c.Heartbeat + c.CommitInterval}}
	return slices.Concat([]Step{Inject(hold)}, cause, []Step{hit, Crash(client), Remove(name)})
}

// aim draws the details of a fault on one client and a topic that it may read.
type aim struct {
	t             *rapid.T
	w             *World
	client, topic string
	settings      Client
}

// clientFault injects a fault now or at an event, and then gives it something to hit.
func clientFault(build func(aim) faults.Fault) func(*rapid.T, *World) []Step {
	return onRunning(func(t *rapid.T, w *World, client string) []Step {
		topics := w.Topics()
		if len(topics) == 0 {
			return nil
		}
		f := build(aim{t, w, client, pick(t, topics...), w.Client(client)})
		if chance(t, 4) {
			f = f.When(faults.Trigger{Step: pick(t, faults.Joining, faults.Assigned, faults.Committing, faults.Delivered, faults.RebalanceStarted)})
		}
		needs := func(step faults.Step, apis ...history.API) bool {
			return f.Match.Step == step || f.Match.When != nil && f.Match.When.Step == step ||
				slices.ContainsFunc(f.Match.APIs, func(api history.API) bool { return slices.Contains(apis, api) })
		}
		steps := []Step{Inject(f)}
		switch {
		case chance(t, 4):
		case needs(faults.Committing, history.APIOffsetCommit), needs(faults.Delivered):
			steps = append(steps, drawProduce(t, w)...)
		case needs(faults.Joining, history.APIFindCoordinator, history.APIOffsetFetch, history.APIListOffsets, history.APILeaveGroup):
			steps = append(steps, Restart(client))
		case needs(faults.Releasing, history.APIJoinGroup, history.APISyncGroup), needs(faults.Assigned), needs(faults.RebalanceStarted):
			steps = append(steps, drawJoin(t, w)...)
		}
		return steps
	})
}

// lag is short of any timeout.
func (d aim) lag() time.Duration {
	return time.Duration(pick(d.t, d.settings.Heartbeat/2, 2*d.settings.Heartbeat, d.settings.SessionTimeout/4))
}

// outage falls on either side of the session timeout.
func (d aim) outage() time.Duration {
	return time.Duration(d.settings.SessionTimeout) * pick[time.Duration](d.t, 1, 3, 5, 6) / 4
}

func (d aim) partition() int32 { return int32(uniform(d.t, int(d.w.Partitions(d.topic)))) }

func (d aim) groupAPIs() []history.API {
	if d.settings.Protocol == KIP848 {
		return []history.API{history.APIConsumerGroupHeartbeat, history.APIConsumerGroupHeartbeat, history.APIOffsetCommit, history.APIOffsetFetch}
	}
	return []history.API{history.APIJoinGroup, history.APISyncGroup, history.APIHeartbeat, history.APIOffsetCommit, history.APIOffsetFetch}
}

func (d aim) api() history.API {
	if !chance(d.t, 4) {
		return pick(d.t, append(d.groupAPIs(), history.APIOffsetCommit)...)
	}
	return pick(d.t, history.APIFetch, history.APIFetch, history.APIFindCoordinator, history.APIListOffsets, history.APILeaveGroup)
}

func (d aim) retriableError() faults.Fault {
	api := d.api()
	return failure(d.client, d.topic, api, pick(d.t, RetriableErrors(api)...)).Times(pick(d.t, 1, 1, 2, 4))
}

func (d aim) delay() faults.Fault {
	f := faults.Delay(d.client, pick(d.t, d.lag(), d.outage()), d.api()).Once()
	if chance(d.t, 2) {
		return f.Afterwards()
	}
	return f
}

// sometimesAtRequest ties an effect on the cluster to one of the client's requests.
func (d aim) sometimesAtRequest(f faults.Fault) faults.Fault {
	if chance(d.t, 2) {
		return f
	}
	f.Match.Client = d.client
	return f.At(pick(d.t, d.groupAPIs()...))
}
