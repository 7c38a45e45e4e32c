package driver

import (
	"context"
	"time"
)

// TimeByWallClock is Timer.Time for any device: it submits each command alone and waits for it.
func TimeByWallClock(device Device, commands []Command) ([]time.Duration, error) {
	durations := make([]time.Duration, len(commands))
	for i := range commands {
		recording, err := device.Record(commands[i : i+1])
		if err != nil {
			return nil, err
		}
		start := time.Now()
		if err = recording.Submit(); err == nil {
			err = recording.Wait(context.Background())
		}
		durations[i] = time.Since(start)
		recording.Close()
		if err != nil {
			return nil, err
		}
	}
	return durations, nil
}
