//go:build legacy

package main

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Before it had an option for KIP-848, kgo looked for this key.
func consumerProtocol() kgo.Opt {
	return kgo.WithContext(context.WithValue(context.Background(), "opt_in_kafka_next_gen_balancer_beta", true))
}
