package chain

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/weights"
)

// execute uploads a job and runs its pass. One submission is queued behind
// the one that runs, so that the device never waits for the host, and a cancellation comes soon.
func (c *Chain) execute(ctx context.Context, j job, p *pass, report *Report) error {
	stream := startStreaming(ctx, c.weights.slots, p.submissions)
	defer stream.stop()
	err := c.transfer(ctx, func(cmd *hal.Commands) {
		j.upload(cmd, p.ports)
		hal.Upload(cmd, p.ports[peaksPort], make([]float32, len(p.peaks)))
	})
	if err != nil {
		return err
	}

	start, total := time.Now(), len(p.submissions)
	for next := 0; next <= total; next++ {
		if next < total {
			if err := p.submissions[next].start(ctx, stream, j.profile, report); err != nil {
				return err
			}
		}
		if next == 0 {
			continue
		}
		if err := p.submissions[next-1].cmd.Wait(ctx); err != nil {
			return err
		}
		stream.ends <- struct{}{}
		if j.progress != nil {
			j.progress(next, total)
		}
	}
	report.Compute = time.Since(start)
	return nil
}

// start submits the list once its weights are on their way. To profile it, it also waits.
func (s *submission) start(ctx context.Context, stream *streamer, profile bool, report *Report) error {
	if s.awaits != nil {
		if err := <-stream.filled; err != nil {
			return fmt.Errorf("streaming weights: %w", err)
		}
	}
	if !profile {
		return s.cmd.Submit(ctx)
	}
	timings, err := s.cmd.Profile(ctx)
	for _, timing := range timings {
		index, _ := strconv.Atoi(timing.Label)
		span := s.spans[index]
		span.Commands, span.Duration = timing.Commands, timing.Duration
		report.Spans = append(report.Spans, span)
	}
	return err
}

// streamer fills the slots in the order in which a pass reads them, each as soon as its last reader has ended.
type streamer struct {
	// filled has the outcome of each fill. After an error there are no more.
	filled chan error
	// ends has a value for each submission that has ended.
	ends chan struct{}
	stop func()
}

func startStreaming(ctx context.Context, slots [halves]*weights.Slot, submissions []*submission) *streamer {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	s := &streamer{filled: make(chan error, len(submissions)), ends: make(chan struct{}, len(submissions))}
	s.stop = func() {
		cancel()
		<-stopped
	}
	go func() {
		defer close(stopped)
		if err := s.fillAll(ctx, slots, submissions); err != nil {
			s.filled <- err
		}
	}()
	return s
}

func (s *streamer) fillAll(ctx context.Context, slots [halves]*weights.Slot, submissions []*submission) error {
	ended, previous := 0, 0
	// The halves take the two slots in turn, so one's is vacant once all before the previous half has ended.
	vacated := func() error {
		for ; ended < previous; ended++ {
			select {
			case <-s.ends:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	}
	for i, submission := range submissions {
		if submission.awaits == nil {
			continue
		}
		if err := slots[submission.awaits.half].Fill(ctx, submission.awaits.group, vacated); err != nil {
			return err
		}
		s.filled <- nil
		previous = i
	}
	return nil
}
