package progress

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func show(t *testing.T, isTerminal bool) string {
	var screen strings.Builder
	synctest.Test(t, func(*testing.T) {
		meter := Start(&screen, isTerminal)
		meter.Set("3 of 9")
		time.Sleep(2500 * time.Millisecond)
		fmt.Fprintln(meter, "a step")
		meter.Close()
		time.Sleep(time.Minute)
	})
	return screen.String()
}

func TestATerminalShowsTimePassing(t *testing.T) {
	screen := show(t, true)
	for _, want := range []string{"[0s] 3 of 9", "[1s] 3 of 9", "[2s] 3 of 9", erase + "a step\n"} {
		if !strings.Contains(screen, want) {
			t.Errorf("%q lacks %q", screen, want)
		}
	}
	if !strings.HasSuffix(screen, erase) {
		t.Errorf("the status is left on the screen: %q", screen)
	}
}

func TestALogGetsOnlyTheLines(t *testing.T) {
	if screen := show(t, false); screen != "a step\n" {
		t.Errorf("got %q", screen)
	}
}
