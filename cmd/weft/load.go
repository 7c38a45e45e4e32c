package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

// modelFlags says which language model a command runs, and in what format.
type modelFlags struct{ model, quantize string }

func (f *modelFlags) addQuantize(command *cobra.Command) {
	command.Flags().StringVar(&f.quantize, "quantize", "", "convert the weights to a `format`, such as affine4, while loading")
}

// load opens a device and puts the model on it. It tells stderr of the device and of downloads.
func (f *modelFlags) load(command *cobra.Command, choice *deviceChoice) (m *model.Model, closeAll func(), err error) {
	progress := newDownloadProgress(command.ErrOrStderr())
	defer progress.finish()
	options := model.LoadOptions{Progress: progress.report}
	if f.quantize != "" {
		if options.Quantize, err = quant.ParseFormat(f.quantize); err != nil {
			return nil, nil, fmt.Errorf("--quantize: %w", err)
		}
	}
	device, err := choice.open()
	if err != nil {
		return nil, nil, err
	}
	fmt.Fprintln(command.ErrOrStderr(), "device:", device.Info())
	closeAll = func() { device.Close() } // which frees the model too
	if m, err = model.Load(command.Context(), device, f.model, options); err != nil {
		closeAll()
	}
	return m, closeAll, err
}

// readAll is io.ReadAll for stdin. A read cannot be cancelled, so Ctrl-C abandons it.
func readAll(ctx context.Context, stdin io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(stdin)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return data, err
	}
}

func withoutLineEnding(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}
