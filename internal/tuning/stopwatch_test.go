package tuning

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoiseSeldomWins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(mean, spread float64) (s series) {
		for range finalTurns {
			s = append(s, time.Duration(mean*(1+spread*random.ExpFloat64())))
		}
		return s
	}
	wins := func(mean, spread float64) (count int) {
		for range 1000 {
			if noisy(mean, spread).clearlyBeats(noisy(1e6, spread)) {
				count++
			}
		}
		return count
	}
	assert.Less(t, wins(1e6, 0.3), 20, "equal tiles on a busy device")
	assert.Zero(t, wins(0.98e6, 0.005), "a gain within the margin")
	assert.Greater(t, wins(0.9e6, 0.02), 980, "a gain of a tenth")
}

// The device is five times slower until it has been busy for 300 ms, and again after a pause of 100.
func TestStopwatchWarmsTheDeviceUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var since, last time.Time
		run := func() error {
			if time.Since(last) >= 100*time.Millisecond {
				since = time.Now()
			}
			if time.Sleep(time.Millisecond); time.Since(since) < 300*time.Millisecond {
				time.Sleep(4 * time.Millisecond)
			}
			last = time.Now()
			return nil
		}
		watch := stopwatch{warmUp: 400 * time.Millisecond}
		warm := series{time.Millisecond, time.Millisecond}
		for _, pause := range []time.Duration{0, 0, 100 * time.Millisecond, time.Hour} {
			time.Sleep(pause)
			times, err := watch.interleaveWarm(2, run, run)
			require.NoError(t, err)
			assert.Equal(t, []series{warm, warm}, times)
		}
	})
}
