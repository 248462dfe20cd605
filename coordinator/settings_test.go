package coordinator_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker/coordinator"
)

func TestBadSettingsNameTheCause(t *testing.T) {
	for _, c := range []struct{ profile, name, value, want string }{
		{"prod", "", "", `unknown profile "prod" (have "kafka", "test")`},
		{"", "group.consumer.sesion.timeout.ms", "1", `did you mean "group.consumer.session.timeout.ms"?`},
		{"", "group.max.size", "0", `group.max.size="0": want a whole number from 1`},
		{"", "group.initial.rebalance.delay.ms", "3s", "want a whole number"},
		{"", "group.consumer.assignors", "uniform,sticky", `unknown value "sticky"`},
		{"", "group.consumer.migration.policy", "upgrade,downgrade", "takes one value"},
		{"", "group.coordinator.rebalance.protocols", "consumer", "must include classic"},
		{"", "group.min.session.timeout.ms", "2000000", "must not exceed"},
		{"", "group.consumer.session.timeout.ms", "100", "(100) must be less than group.consumer.session.timeout.ms (100)"},
		{"kafka", "group.consumer.session.timeout.ms", "6000", "between group.consumer.min.session.timeout.ms (45000) and"},
	} {
		if _, err := coordinator.NewSettings(c.profile, map[string]string{c.name: c.value}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want %s", c.name, c.value, err, c.want)
		}
	}
}

func TestSettingsReadBack(t *testing.T) {
	want := coordinator.Settings{}.Map()
	want["group.consumer.migration.policy"] = "UPGRADE"
	s := settings(t, "", map[string]string{"group.consumer.migration.policy": " UPGRADE\r"})
	if diff := cmp.Diff(want, s.Map()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, settings(t, coordinator.ProfileKafka, want).Map()); diff != "" {
		t.Error(diff)
	}
}

func TestDocsListEverySetting(t *testing.T) {
	page, err := os.ReadFile("../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	test := coordinator.Settings{}.Map()
	for name, value := range settings(t, coordinator.ProfileKafka, nil).Map() {
		row := fmt.Sprintf("| `%s` | %s |", name, value)
		if test[name] != value {
			row += fmt.Sprintf(" %s |", test[name])
		}
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/settings.md lacks the row %s", row)
		}
	}
}

func TestGroupConfigsChangeAllOrNone(t *testing.T) {
	const session, heartbeat = "consumer.session.timeout.ms", "consumer.heartbeat.interval.ms"
	c := coordinator.New(coordinator.Config{})
	for _, step := range []struct {
		changes      map[string]*string
		validateOnly bool
		problem      string
		session      coordinator.GroupConfig
		configured   int
	}{
		{map[string]*string{session: new("500")}, true, "", coordinator.GroupConfig{Name: session, Value: "45000"}, 0},
		{map[string]*string{session: new("500")}, false, "", coordinator.GroupConfig{Name: session, Value: "500", Overridden: true}, 1},
		{map[string]*string{session: nil, heartbeat: new("soon")}, false, "whole number", coordinator.GroupConfig{Name: session, Value: "500", Overridden: true}, 1},
		{map[string]*string{session: nil, "session": new("1")}, false, "unknown group setting", coordinator.GroupConfig{Name: session, Value: "500", Overridden: true}, 1},
		{map[string]*string{session: nil}, false, "", coordinator.GroupConfig{Name: session, Value: "45000"}, 0},
	} {
		err := c.AlterGroupConfigs(group, step.changes, step.validateOnly)
		if (err != nil) != (step.problem != "") || !strings.Contains(fmt.Sprint(err), step.problem) {
			t.Errorf("got %v, want %q", err, step.problem)
		}
		if got := c.GroupConfigs(group)[2]; got != step.session || len(c.ConfiguredGroups()) != step.configured {
			t.Errorf("got %v in %v, want %v", got, c.ConfiguredGroups(), step.session)
		}
	}
}

func TestDefaultPlacementIsJavasHash(t *testing.T) {
	c := coordinator.New(coordinator.Config{Brokers: 50})
	// The hash codes are 99162322, the least int32, and 1772899 from two UTF-16 units.
	for id, want := range map[string]int32{"hello": 22, "polygenelubricants": 0, "😀": 49} {
		if got := c.NodeFor(id); got != want {
			t.Errorf("%s is on node %d, want %d", id, got, want)
		}
	}
}
