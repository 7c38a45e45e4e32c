package hal

import (
	"context"
	"errors"
	"runtime"
	"slices"
)

// Run is Submit, then Wait.
func (c *Commands) Run(ctx context.Context) error {
	if err := c.Submit(ctx); err != nil {
		return err
	}
	return c.Wait(ctx)
}

// Submit reads the slices given to Upload, queues the commands and returns
// without waiting for them. Submissions run in order, so one may use the results
// of another at once. If this list is still under way, Submit first waits for it.
func (c *Commands) Submit(ctx context.Context) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	defer c.end()
	if len(c.commands) == 0 {
		return nil
	}
	if err := c.stage(); err != nil {
		return err
	}
	err := c.record()
	if err == nil {
		err = c.recording.Submit()
	}
	if err != nil {
		return c.finish(err)
	}
	c.submitted = true
	return nil
}

// Wait returns once the last submission has ended, with its error if it failed.
// On success it fills the slices given to Download. If ctx ends first the work
// goes on, and Wait can be called again.
func (c *Commands) Wait(ctx context.Context) error {
	if err := c.Err(); err != nil {
		return err
	}
	if err := c.device.enter(); err != nil {
		return err
	}
	defer c.end()
	if !c.submitted {
		return c.result
	}
	err := c.recording.Wait(ctx)
	if err != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	return c.finish(err)
}

// begin enters the device with the list idle. On success, end must follow.
func (c *Commands) begin(ctx context.Context) error {
	if err := c.Err(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.submitted {
		if err := c.Wait(ctx); err != nil {
			return err
		}
	}
	return c.device.enter()
}

func (c *Commands) end() {
	c.device.leave()
	runtime.KeepAlive(c)
}

// stage builds what is missing, pins the buffers and fills the uploads. On success, finish must follow.
func (l *commandList) stage() error {
	if err := l.buildPipelines(); err != nil {
		return err
	}
	if err := l.device.memory.pin(l.uses); err != nil {
		return err
	}
	for _, up := range l.uploads {
		if err := up.staging.Write(up.host); err != nil {
			return l.finish(err)
		}
	}
	return nil
}

func (l *commandList) buildPipelines() error {
	fresh := l.steps[l.recorded:]
	if len(fresh) == 0 {
		return nil
	}
	var pipelines []*pipeline
	for _, s := range fresh {
		if s.pipeline != nil && !slices.Contains(pipelines, s.pipeline) {
			pipelines = append(pipelines, s.pipeline)
		}
	}
	if err := l.device.buildAll(pipelines); err != nil {
		return err
	}
	for i, s := range fresh {
		if s.pipeline != nil {
			l.commands[l.recorded+i].Dispatch.Program = s.pipeline.built
		}
	}
	return nil
}

func (l *commandList) record() error {
	if l.recorded == len(l.commands) {
		return nil
	}
	l.dropRecording()
	recording, err := l.device.driver.Record(slices.Clip(l.commands))
	if err != nil {
		return err
	}
	l.recording, l.recorded = recording, len(l.commands)
	l.device.track(l, true)
	return nil
}

// finish ends a run that stage began: it delivers the downloads, or records the failure.
func (l *commandList) finish(err error) error {
	for _, down := range l.downloads {
		if err == nil {
			err = down.staging.Read(down.host, down.skip)
		}
	}
	l.device.memory.unpin(l.uses, err)
	l.submitted, l.result = false, l.device.observe(err)
	return err
}

// dropRecording waits for the recording and closes it. Nobody asked for its downloads, so they are not delivered.
func (l *commandList) dropRecording() {
	if l.recording == nil {
		return
	}
	if l.submitted {
		l.device.memory.unpin(l.uses, l.device.observe(l.recording.Wait(context.Background())))
		l.submitted = false
	}
	l.recording.Close()
	l.recording, l.recorded = nil, 0
	l.device.track(l, false)
}
