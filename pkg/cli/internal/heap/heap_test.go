package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestHeapGrowsFreelyUpToTheBudgetAndSlowlyBeyond(t *testing.T) {
	for liveMB, wantMB := range map[int64]int64{4: 160, 20: 160, 100: 500, 250: 1000, 625: 1000, 1000: 1250, 4000: 5000} {
		if got := liveMB + liveMB*int64(percent(liveMB<<20))/100; got != wantMB {
			t.Errorf("with %d MB live, the next collection is at %d MB, want %d", liveMB, got, wantMB)
		}
	}
}

func TestTheSettingFollowsAHeapThatGrowsBetweenTwoQuickCollections(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	Pace()
	runtime.GC()
	large := make([]byte, 100<<20)
	runtime.GC()
	setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 3000 {
		if metrics.Read(setting); setting[0].Value.Uint64() == mostPercent {
			runtime.KeepAlive(large)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("GOGC stays at %d, want %d", setting[0].Value.Uint64(), mostPercent)
}
