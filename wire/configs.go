package wire

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

// Group configs are the coordinator's, and travel mixed with those of topics and
// brokers, which are kfake's. So each request is split and its replies are merged.

const groupResource = kmsg.ConfigResourceTypeGroupConfig

func (b *embedded) describeConfigs(x *exchange, req *kmsg.DescribeConfigsRequest) (kmsg.Response, error) {
	// Describing changes nothing, so kfake may see it all, which keeps the answers in order.
	forwarded, err := b.forwardEdited(x, x.node)
	if err != nil {
		return nil, err
	}
	resp := forwarded.(*kmsg.DescribeConfigsResponse)
	err = b.groups.read(func(c *coordinator.Coordinator) {
		for i := range min(len(resp.Resources), len(req.Resources)) {
			answer, wanted := &resp.Resources[i], req.Resources[i].ConfigNames
			switch {
			case answer.ErrorCode != 0:
			case answer.ResourceType == groupResource:
				answer.Configs = nil
				for _, config := range c.GroupConfigs(answer.ResourceName) {
					source := kmsg.ConfigSourceDefaultConfig
					if config.Overridden {
						source = kmsg.ConfigSourceGroupConfig
					}
					putConfig(answer, wanted, config.Name, config.Value, source)
				}
			case answer.ResourceType == kmsg.ConfigResourceTypeBroker && answer.ResourceName != "":
				settings := b.front.cfg.Settings.Map()
				for _, name := range slices.Sorted(maps.Keys(settings)) {
					putConfig(answer, wanted, name, settings[name], kmsg.ConfigSourceStaticBrokerConfig)
				}
			}
		}
	})
	return resp, err
}

func putConfig(into *kmsg.DescribeConfigsResponseResource, wanted []string, name, value string, source kmsg.ConfigSource) {
	if len(wanted) > 0 && !slices.Contains(wanted, name) {
		return
	}
	config := kmsg.NewDescribeConfigsResponseResourceConfig()
	config.Name, config.Value, config.Source = name, &value, source
	config.ConfigType = kmsg.ConfigTypeList // a setting is a number, or else words
	if _, err := strconv.Atoi(value); err == nil {
		config.ConfigType = kmsg.ConfigTypeInt
	}
	config.IsDefault, config.ReadOnly = source == kmsg.ConfigSourceDefaultConfig, source == kmsg.ConfigSourceStaticBrokerConfig
	into.Configs = append(slices.DeleteFunc(into.Configs, func(c kmsg.DescribeConfigsResponseResourceConfig) bool { return c.Name == name }), config)
}

func (b *embedded) alterConfigs(x *exchange, req *kmsg.IncrementalAlterConfigsRequest) (kmsg.Response, error) {
	asked, settings := req.Resources, b.front.cfg.Settings.Map()
	isSetting := func(c kmsg.IncrementalAlterConfigsRequestResourceConfig) bool { return settings[c.Name] != "" }
	ours := func(r kmsg.IncrementalAlterConfigsRequestResource) bool {
		return r.ResourceType == groupResource || r.ResourceType == kmsg.ConfigResourceTypeBroker && slices.ContainsFunc(r.Configs, isSetting)
	}
	req.Resources = slices.DeleteFunc(slices.Clone(asked), ours)
	forwarded, err := b.forwardEdited(x, x.node)
	if err != nil {
		return nil, err
	}
	resp := forwarded.(*kmsg.IncrementalAlterConfigsResponse)
	err = b.groups.read(func(c *coordinator.Coordinator) {
		for i, resource := range asked {
			if !ours(resource) {
				continue
			}
			answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: resource.ResourceType, ResourceName: resource.ResourceName}
			if why := alterGroup(c, &resource, req.ValidateOnly); why != nil {
				answer.ErrorCode, answer.ErrorMessage = why.code.Code, &why.message
			}
			resp.Resources = slices.Insert(resp.Resources, min(i, len(resp.Resources)), answer)
		}
	})
	return resp, err
}

func alterGroup(c *coordinator.Coordinator, resource *kmsg.IncrementalAlterConfigsRequestResource, validateOnly bool) *brokerError {
	if resource.ResourceType != groupResource {
		return &brokerError{kerr.InvalidRequest, "the coordinator's settings cannot be changed while the broker runs"}
	}
	if resource.ResourceName == "" {
		return &brokerError{kerr.InvalidRequest, "the group has no name"}
	}
	changes := map[string]*string{}
	for _, config := range resource.Configs {
		_, repeated := changes[config.Name]
		switch {
		case repeated:
			return &brokerError{kerr.InvalidRequest, fmt.Sprintf("%s is changed twice", config.Name)}
		case config.Op == kmsg.IncrementalAlterConfigOpDelete:
			changes[config.Name] = nil
		case config.Value == nil:
			return &brokerError{kerr.InvalidRequest, fmt.Sprintf("%s has no value", config.Name)}
		case config.Op != kmsg.IncrementalAlterConfigOpSet:
			return &brokerError{kerr.InvalidConfig, fmt.Sprintf("%s is not a list", config.Name)}
		default:
			changes[config.Name] = config.Value
		}
	}
	if err := c.AlterGroupConfigs(resource.ResourceName, changes, validateOnly); err != nil {
		return &brokerError{kerr.InvalidConfig, err.Error()}
	}
	return nil
}

func (b *embedded) listConfigResources(x *exchange, req *kmsg.ListConfigResourcesRequest) (kmsg.Response, error) {
	forwarded, err := b.forwardEdited(x, x.node)
	if err != nil {
		return nil, err
	}
	type resource = kmsg.ListConfigResourcesResponseConfigResource
	resp := forwarded.(*kmsg.ListConfigResourcesResponse)
	if req.Version >= 1 && resp.ErrorCode == 0 && (len(req.ResourceTypes) == 0 || slices.Contains(req.ResourceTypes, int8(groupResource))) {
		err = b.groups.read(func(c *coordinator.Coordinator) {
			for _, group := range c.ConfiguredGroups() {
				resp.ConfigResources = append(resp.ConfigResources, resource{Name: group, Type: int8(groupResource)})
			}
		})
	}
	slices.SortFunc(resp.ConfigResources, func(a, b resource) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name)) })
	return resp, err
}
