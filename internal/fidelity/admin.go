package fidelity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (p *player) listGroups(a *args) error {
	req := &kmsg.ListGroupsRequest{StatesFilter: a.list("states", nil), TypesFilter: a.list("types", nil)}
	return tell(p, adminClient, mainGroup, a, req, func(r *kmsg.ListGroupsResponse) {
		var groups []string
		for _, g := range r.Groups {
			if strings.HasPrefix(g.Group, p.prefix) {
				groups = append(groups, words(p.short(g.Group), field("state", g.GroupState, ""), field("kind", g.GroupType, ""), field("type", g.ProtocolType, "")))
			}
		}
		p.say(showCode(r.ErrorCode))
		p.sayMembers(groups)
	})
}

func (p *player) deleteGroups(a *args) error {
	groups := a.rest(mainGroup)
	return tell(p, adminClient, groups[0], a, &kmsg.DeleteGroupsRequest{Groups: p.qualifyAll(groups)}, func(r *kmsg.DeleteGroupsResponse) {
		p.say(results(mapped(r.Groups, func(g kmsg.DeleteGroupsResponseGroup) string {
			return p.short(g.Group) + "=" + showCode(g.ErrorCode)
		})).String())
	})
}

// find sends FindCoordinator. Which broker coordinates is free, so it shows only whether one does.
func (p *player) find(a *args) error {
	req := findRequest(int8(a.number("kind", 0)), p.qualifyAll(a.rest(mainGroup))...)
	return tell(p, adminClient, mainGroup, a, req, func(r *kmsg.FindCoordinatorResponse) {
		for _, c := range foundCoordinators(r) {
			broker := fmt.Sprintf("node=%d address=%s", c.NodeID, hostPort(c.Host, c.Port))
			if slices.Contains(p.brokers, hostPort(c.Host, c.Port)) {
				broker = "a broker"
			}
			p.say(showCode(c.ErrorCode), field("key", p.short(c.Key), `""`), broker)
		}
	})
}

// listVersions shows the versions that the target serves of each API named.
func (p *player) listVersions(a *args) error {
	served := map[string]string{}
	for key, v := range p.versions {
		served[kmsg.NameForKey(key)] = fmt.Sprintf("%d-%d", v.MinVersion, v.MaxVersion)
	}
	for _, name := range a.rest() {
		p.say(name, cmp.Or(served[name], unsupported))
	}
	return nil
}

// configure sets the group's configs to the step's options; null deletes one.
func (p *player) configure(a *args) error {
	resource := kmsg.IncrementalAlterConfigsRequestResource{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: p.qualify(a.text("group", mainGroup)),
	}
	for _, key := range slices.Sorted(maps.Keys(a.options)) {
		if !strings.Contains(key, ".") {
			continue
		}
		change := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Value: a.nullable(key, nil)}
		if change.Value == nil {
			change.Op = kmsg.IncrementalAlterConfigOpDelete
		}
		resource.Configs = append(resource.Configs, change)
	}
	req := &kmsg.IncrementalAlterConfigsRequest{
		Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}, ValidateOnly: a.flag("validate-only"),
	}
	err := tell(p, adminClient, mainGroup, a, req, func(r *kmsg.IncrementalAlterConfigsResponse) {
		for _, resource := range r.Resources {
			p.say(showCode(resource.ErrorCode))
		}
	})
	if err != nil {
		return err
	}
	return p.publish()
}

func (p *player) describeConfigs(a *args) error {
	req := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: p.qualify(a.text("group", mainGroup)), ConfigNames: a.rest(),
	}}}
	return tell(p, adminClient, mainGroup, a, req, func(r *kmsg.DescribeConfigsResponse) {
		for _, resource := range r.Resources {
			p.say(showCode(resource.ErrorCode))
			p.sayMembers(mapped(resource.Configs, func(c kmsg.DescribeConfigsResponseResourceConfig) string {
				return words(nullableField(c.Name, c.Value), "source="+c.Source.String(), "type="+c.ConfigType.String(), field("read-only", c.ReadOnly, false))
			}))
		}
	})
}
