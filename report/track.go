package report

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"example.com/fakebroker/assertions"
)

// track is what one row draws of one kind, in order of start.
type track []stretch

// stretch is a span of microseconds with a number: a lane, an offset, a lag.
type stretch struct{ from, to, value int64 }

func over(span assertions.Span, value int64) stretch {
	return stretch{span.From.Microseconds(), span.To.Microseconds(), value}
}

func instant(at time.Duration, value int64) stretch {
	return stretch{at.Microseconds(), at.Microseconds(), value}
}

// MarshalJSON writes a flat list of triples: the step from the last start, the
// length and the value. Small numbers that repeat compress well.
func (t track) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 2+16*len(t)), '[')
	var last int64
	for _, s := range t {
		for _, n := range [...]int64{s.from - last, s.to - s.from, s.value} {
			if len(text) > 1 {
				text = append(text, ',')
			}
			text = strconv.AppendInt(text, n, 10)
		}
		last = s.from
	}
	return append(text, ']'), nil
}

func (t track) sorted() track {
	slices.SortFunc(t, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	return t
}

// level adds up changes, and is drawn as steps.
type level map[int64]int64

func (l level) steps(end int64) track {
	changes := make(track, 0, len(l))
	for at, by := range l {
		if by != 0 {
			changes = append(changes, stretch{at, end, by})
		}
	}
	changes.sorted()
	for i := 1; i < len(changes); i++ {
		changes[i-1].to = changes[i].from
		changes[i].value += changes[i-1].value
	}
	return changes
}

// A merger makes one stretch stand for two.
type merger func(kept, next stretch) stretch

// severalOwners is the lane of a stretch merged from different members' grants.
const severalOwners = -1

func mergeOwners(kept, next stretch) stretch {
	if kept.value != next.value {
		kept.value = severalOwners
	}
	return stretch{kept.from, max(kept.to, next.to), kept.value}
}

func keepLonger(kept, next stretch) stretch {
	if next.to-next.from > kept.to-kept.from {
		return next
	}
	return kept
}

func keepLater(_, next stretch) stretch { return next }

func keepPeak(kept, next stretch) stretch {
	return stretch{kept.from, next.to, max(kept.value, next.value)}
}

// thin cuts the run into cells, and merges the stretches that start in one cell
// and are shorter than it. Long stretches stay exact, and so do those next to a
// time in focus. It reuses t.
func (t track) thin(cell int64, focus []int64, merge merger) track {
	const neighbours = 10
	exact := make([]bool, len(t))
	for _, at := range focus {
		nearest := sort.Search(len(t), func(i int) bool { return t[i].from >= at })
		for i := max(0, nearest-neighbours); i < min(len(t), nearest+neighbours); i++ {
			exact[i] = true
		}
	}
	kept, open := t[:0], false
	for i, s := range t {
		mergeable := !exact[i] && s.to-s.from < cell
		if last := len(kept) - 1; open && mergeable && kept[last].from/cell == s.from/cell {
			kept[last] = merge(kept[last], s)
		} else {
			kept = append(kept, s)
		}
		open = mergeable
	}
	return kept
}

// spread returns at most limit of the items, evenly spaced.
func spread[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	chosen := make([]T, limit)
	for i := range chosen {
		chosen[i] = items[int64(i)*int64(len(items))/int64(limit)]
	}
	return chosen
}
