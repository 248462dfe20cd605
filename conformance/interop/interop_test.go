package interop

import (
	"flag"
	"slices"
	"syscall"
	"testing"

	"example.com/fakebroker/conformance/clients"
)

var names = []string{"worker-1", "worker-2", "worker-3"}

var all = flag.Bool("all", false, "also try the Java, Python and Node libraries, and old releases")

// current returns the libraries to try. Those in Go are cheap to install and to start.
func current() []clients.Client {
	return slices.DeleteFunc(clients.Current(), func(c clients.Client) bool {
		return !*all && !slices.Contains([]string{"franz-go", "sarama", "kafka-go"}, c.Name)
	})
}

func TestGroupOfThree(t *testing.T) {
	t.Parallel()
	kcat := clients.Client{Name: "kcat", Protocols: []string{clients.Eager, clients.Cooperative}}
	for _, client := range append(current(), kcat) {
		for _, protocol := range client.Protocols {
			t.Run(client.Name+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				c := consumer{client.Name, client.Version, protocol}
				survive(t, serve(t, names...), c, c, c)
			})
		}
	}
}

func TestThreeLibrariesOnTheSharedListener(t *testing.T) {
	t.Parallel()
	survive(t, serve(t),
		consumer{client: "franz-go", protocol: clients.Eager},
		consumer{client: "sarama", protocol: clients.Eager},
		consumer{client: "kcat", protocol: clients.Eager},
	)
}

// survive takes a group of three through a crash and two added partitions.
func survive(t *testing.T, s *server, consumers ...consumer) {
	var members []*process
	for i, c := range consumers {
		members = append(members, c.start(t, names[i], s.address(names[i])))
	}
	protocol := consumers[0].protocol
	s.awaitStable(t, protocol, 3)
	records := s.produce(t)
	awaitRead(t, members, records)

	// The first to start is most likely the leader. It dies with work in hand.
	records = slices.Concat(records, s.produce(t))
	members[0].signal(t, syscall.SIGKILL)
	records = slices.Concat(records, s.produce(t))
	s.awaitStable(t, protocol, 2)
	awaitRead(t, members, records)

	s.addPartitions(t, 2)
	if !consumers[0].watchesPartitions() {
		members = append(members, consumers[0].start(t, names[0]+"-again", s.address(names[0])))
	}
	records = slices.Concat(records, s.produce(t))
	s.awaitStable(t, protocol, len(members)-1)
	awaitRead(t, members, records)
	s.awaitCommitted(t)

	for _, member := range members[1:] {
		member.stop(t)
	}
	s.check(t)
}
