package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// eachAddress visits the broker addresses in a reply, until one visit fails.
func eachAddress(resp kmsg.Response, visit func(node int32, host *string, port *int32) error) (err error) {
	see := func(node int32, host *string, port *int32) {
		if err == nil {
			err = visit(node, host, port)
		}
	}
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for i, b := range resp.Brokers {
			see(b.NodeID, &resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.DescribeClusterResponse:
		for i, b := range resp.Brokers {
			see(b.NodeID, &resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.ProduceResponse:
		for i, b := range resp.Brokers {
			see(b.NodeID, &resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.FetchResponse:
		for i, b := range resp.Brokers {
			see(b.NodeID, &resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		if resp.Version < 4 && resp.ErrorCode == 0 {
			see(resp.NodeID, &resp.Host, &resp.Port)
		}
		for i, c := range resp.Coordinators {
			if c.ErrorCode == 0 {
				see(c.NodeID, &resp.Coordinators[i].Host, &resp.Coordinators[i].Port)
			}
		}
	}
	return err
}

// rewriteAddresses keeps the client on its own endpoint.
func (x *exchange) rewriteAddresses() error {
	return eachAddress(x.resp, func(node int32, host *string, port *int32) error {
		x.edited = true
		return x.endpoint.advertise(node, host, port)
	})
}
