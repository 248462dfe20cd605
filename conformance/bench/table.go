package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A figure is one cell. A trial that was cut off keeps its time limit as the value.
type figure struct {
	value float64
	err   error
}

func (f figure) cutOff() bool { return errors.Is(f.err, context.DeadlineExceeded) }

// figures are by server.
type figures map[string]figure

// A unit knows how to print a value, and which way is better.
type unit struct {
	name   string
	factor float64
	isRate bool
}

var (
	seconds      = unit{"s", 1, false}
	milliseconds = unit{"ms", 1e3, false}
	microseconds = unit{"µs", 1e6, false}
	gibibytes    = unit{"GiB", 1.0 / (1 << 30), false}
	mebibytes    = unit{"MiB", 1.0 / (1 << 20), false}
	partitions   = unit{"partitions", 1, false}
	times        = unit{"times", 1, false}
	perSecond    = unit{"a second", 1, true}
	megabyteRate = unit{"MB/s", 1e-6, true}
)

func (u unit) format(value float64) string { return number(value*u.factor) + " " + u.name }

// number keeps three significant digits.
func number(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // its own output
	if math.Abs(rounded) < 1000 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return message.NewPrinter(language.English).Sprint(int64(rounded))
}

// A line is one row of the table. Its target is met if any of its goals is.
type line struct {
	work    string
	unit    unit
	figures figures
	goals   []goal
}

// A goal is a limit on fakebroker's figure or, with peers, its least speed relative to the fastest of them.
type goal struct {
	bound float64
	peers []string
}

func atMost(limit float64) goal                   { return goal{bound: limit} }
func atLeast(ratio float64, peers ...string) goal { return goal{ratio, peers} }

func (g goal) describe(u unit) string {
	switch len(g.peers) {
	case 0:
		return "at most " + u.format(g.bound)
	case 1:
		return number(g.bound) + "× " + g.peers[0]
	}
	return number(g.bound) + "× the faster of " + strings.Join(g.peers, " and ")
}

// speedUp is how many times as fast as a peer fakebroker is: at least that, if the peer was cut off.
func (l line) speedUp(peer string) (ratio float64, known bool) {
	ours, theirs := l.figures[us], l.figures[peer]
	switch {
	case ours.err != nil || ours.value == 0 || theirs.value == 0 || theirs.err != nil && !theirs.cutOff():
		return 0, false
	case l.unit.isRate:
		return ours.value / theirs.value, true
	}
	return theirs.value / ours.value, true
}

// verdict is "unknown" unless every goal could be judged, or one was met.
func (l line) verdict() string {
	if len(l.goals) == 0 {
		return ""
	}
	verdict := "**no**"
	if l.figures[us].err != nil {
		return verdict
	}
	for _, g := range l.goals {
		switch met, known := l.meets(g); {
		case !known:
			verdict = "unknown"
		case met:
			return "yes"
		}
	}
	return verdict
}

func (l line) meets(g goal) (met, known bool) {
	if len(g.peers) == 0 {
		return l.figures[us].value <= g.bound, true
	}
	known = true
	for _, peer := range g.peers {
		switch ratio, has := l.speedUp(peer); {
		case !has || ratio < g.bound && l.figures[peer].cutOff():
			known = false
		case ratio < g.bound:
			return false, true
		}
	}
	return known, known
}

func (l line) cell(server string) string {
	f, ran := l.figures[server]
	text, above := l.unit.format(f.value), ""
	switch {
	case !ran:
		return ""
	case f.cutOff() && f.value > 0:
		text, above = "over "+text, "over "
	case f.cutOff():
		return "cut off"
	case f.err != nil:
		return "failed"
	}
	if ratio, known := l.speedUp(server); known && server != us && l.unit != partitions && l.unit != gibibytes {
		text += " (" + above + number(ratio) + "×)"
	}
	return text
}

func (l line) markdown(servers []string) string {
	cells := []string{l.work}
	for _, server := range servers {
		cells = append(cells, l.cell(server))
	}
	var goals []string
	for _, g := range l.goals {
		goals = append(goals, g.describe(l.unit))
	}
	return tableRow(append(cells, strings.Join(goals, ", or "), l.verdict())...)
}

func heading(servers []string) string {
	return tableRow(append(append([]string{"Work"}, servers...), "Target", "Met")...) + strings.Repeat("|---", len(servers)+3) + "|\n"
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func describeMachine() string {
	text := fmt.Sprintf("%s, %s/%s, %d cores", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cores, err := proc.CPUInfo(); err == nil {
			text += " of " + cores[0].ModelName
		}
		if load, err := proc.LoadAvg(); err == nil {
			text += fmt.Sprintf(", load average %.1f at the start", load.Load1)
		}
	}
	return text + ". In brackets: how many times as fast as that peer fakebroker is."
}
