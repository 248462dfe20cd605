package report

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker/assertions"
)

func wantTrack(t *testing.T, what string, got, want track) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(stretch{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func span(from, to time.Duration) assertions.Span {
	return assertions.Span{From: from * time.Microsecond, To: to * time.Microsecond}
}

func TestThinningInventsNoOwnerAndKeepsLongStretches(t *testing.T) {
	grants := track{{0, 1, 7}, {1, 2, 7}, {10, 11, 1}, {11, 12, 2}, {12, 50, 3}, {50, 51, 4}}
	wantTrack(t, "grants", grants.thin(10, nil, mergeOwners), track{{0, 2, 7}, {10, 12, severalOwners}, {12, 50, 3}, {50, 51, 4}})
	wantTrack(t, "pauses", track{{0, 1, 0}, {2, 6, 1}, {7, 8, 0}}.thin(10, nil, keepLonger), track{{2, 6, 1}})
	wantTrack(t, "lag", track{{0, 1, 5}, {1, 2, 90}, {2, 3, 0}}.thin(10, nil, keepPeak), track{{0, 3, 90}})
}

func TestThinningSparesTheEvidence(t *testing.T) {
	var commits track
	for at := range int64(1000) {
		commits = append(commits, stretch{at, at, at})
	}
	thinned := commits.thin(1000, []int64{500}, keepLater)
	if len(thinned) != 22 {
		t.Fatalf("kept %d commits, want 20 around the evidence and one on each side", len(thinned))
	}
	wantTrack(t, "commits", thinned[10:13], track{{499, 499, 499}, {500, 500, 500}, {501, 501, 501}})
}

func TestAClientWithTwoMembersAtOnceTakesTwoLanes(t *testing.T) {
	l := newLanes([]assertions.MemberTimeline{
		{Span: span(0, 50), ID: "crashed", Client: "w-10"},
		{Span: span(20, 90), ID: "restarted", Client: "w-10"},
		{Span: span(0, 10), ID: "left", Client: "w-2"},
		{Span: span(30, 90), ID: "came-back", Client: "w-2"},
	}, []string{"never-joined"})
	if diff := cmp.Diff(map[string]int{"left": 1, "came-back": 1, "crashed": 2, "restarted": 3}, l.byMember); diff != "" {
		t.Errorf("lanes (-want +got):\n%s", diff)
	}
}

func TestASecondOwnerIsNotHiddenByTheFirst(t *testing.T) {
	lanes := newLanes([]assertions.MemberTimeline{{Span: span(0, 99), ID: "a"}, {Span: span(0, 99), ID: "b"}}, nil)
	drawn := new(drawing).partition(assertions.PartitionTimeline{
		Owners: []assertions.Holding{{Span: span(0, 50), Member: "a"}, {Span: span(40, 99), Member: "b"}},
		Claims: []assertions.Holding{{Span: span(1, 70), Member: "a"}, {Span: span(41, 99), Member: "b"}},
	}, lanes, 1)
	wantTrack(t, "overlaps", drawn.Overlaps, track{{40, 50, 0}})
	wantTrack(t, "claims", drawn.Claims, track{{50, 70, 0}})
	wantTrack(t, "what b owns", lanes.all[1].owns.steps(99), track{{40, 99, 1}, {99, 99, 0}})
}
