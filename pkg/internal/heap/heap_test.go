package heap

import "testing"

func TestHeapGrowsFreelyUpToTheBudgetAndSlowlyBeyond(t *testing.T) {
	for liveMB, wantMB := range map[int64]int64{4: 160, 20: 160, 100: 500, 250: 1000, 625: 1000, 1000: 1250, 4000: 5000} {
		if got := liveMB + liveMB*int64(percent(liveMB<<20))/100; got != wantMB {
			t.Errorf("with %d MB live, the next collection is at %d MB, want %d", liveMB, got, wantMB)
		}
	}
}
