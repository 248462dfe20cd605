package conform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"example.com/fakebroker/scenario"
)

// verifiable runs a program that takes the flags of Kafka's VerifiableConsumer.
type verifiable struct {
	scenario.Command
	// configFlag names a properties file, the only way to shorten most timings.
	configFlag string
}

// verifiables returns the dialects to try: Kafka renamed the flag for a
// properties file in 4.2, and a program that imitates the tool may have none.
func verifiables(c scenario.Command) (dialects []scenario.Consumer) {
	c.Args = slices.Concat(c.Args, []string{"--bootstrap-server", "{bootstrap}", "--topic", "{topic}", "--group-id", "{group}"})
	for _, flag := range []string{"--command-config", "--consumer.config"} {
		if slices.Contains(c.Args, flag) {
			return []scenario.Consumer{verifiable{Command: c}}
		}
		dialects = append(dialects, verifiable{c, flag})
	}
	return append(dialects, verifiable{Command: c})
}

var assignorClasses = map[string]string{
	"roundrobin": "RoundRobinAssignor", "sticky": "StickyAssignor", "cooperative-sticky": "CooperativeStickyAssignor",
}

func (v verifiable) Run(ctx context.Context, env *scenario.Env) error {
	args := slices.Clone(v.Args)
	properties := fmt.Sprintf("metadata.max.age.ms=%d\nauto.commit.interval.ms=%d\nmax.poll.interval.ms=%d\n",
		env.MetadataRefresh.Milliseconds(), env.CommitInterval.Milliseconds(), env.RebalanceTimeout.Milliseconds())
	if env.Protocol == scenario.KIP848 {
		args = append(args, "--group-protocol", "consumer", "--group-remote-assignor", env.Assignors[0])
	} else {
		session := env.SessionTimeout
		if v.configFlag == "" {
			session = max(session, 10*time.Second) // three of the heartbeats that cannot be shortened
		}
		args = append(args, "--session-timeout", strconv.FormatInt(session.Milliseconds(), 10))
		properties += fmt.Sprintf("heartbeat.interval.ms=%d\n", env.Heartbeat.Milliseconds())
		if class := assignorClasses[env.Assignors[0]]; class != "" {
			args = append(args, "--assignment-strategy", "org.apache.kafka.clients.consumer."+class)
		}
	}
	if env.InstanceID != "" {
		args = append(args, "--group-instance-id", env.InstanceID)
	}
	if v.configFlag != "" {
		file, err := os.CreateTemp("", "fakebroker-*.properties")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(properties)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		args = append(args, v.configFlag, file.Name())
	}
	v.Args = args
	return v.Command.Run(ctx, env)
}
