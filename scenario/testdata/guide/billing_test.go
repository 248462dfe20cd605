package billing

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/scenario"
)

func consume(ctx context.Context, env *scenario.Env) error {
	client, err := kgo.NewClient(env.KgoOptions(kgo.GreedyAutoCommit())...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		for record := range client.PollFetches(ctx).RecordsAll() {
			env.Processed(record.Topic, record.Partition, record.Offset) // beside your handler
		}
	}
	return nil
}

func TestBilling(t *testing.T) {
	runner := scenario.Runner{Consumer: scenario.Func(consume)}
	if scenario.HasVirtualTime {
		runner.VirtualTime = t
	}
	runner.Check(t, scenario.Generator{})
}
