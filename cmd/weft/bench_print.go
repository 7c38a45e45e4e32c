package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
)

// benchLine is one line of --json, and a row of the table.
type benchLine struct {
	Name         string  `json:"name"`
	Backend      string  `json:"backend"`
	Microseconds float64 `json:"us"`
	Device       string  `json:"device"`
	Error        float64 `json:"error"`

	Floor float64     `json:"floor_us,omitzero"`
	Share float64     `json:"share,omitzero"`
	Limit cases.Limit `json:"limit,omitzero"`

	Bytes      float64 `json:"bytes"`
	Operations float64 `json:"operations"`
	Scratch    int     `json:"scratch_bytes,omitzero"`

	CopyCeiling   float64 `json:"ceiling_bytes_per_s,omitzero"`
	F32Ceiling    float64 `json:"ceiling_f32_per_s,omitzero"`
	MatrixCeiling float64 `json:"ceiling_matrix_per_s,omitzero"`
}

func newBenchLine(o outcome, info hal.Info, ceilings cases.Ceilings) benchLine {
	floor, limit := ceilings.Floor(o.Work)
	return benchLine{
		Name: o.name, Backend: info.Backend, Microseconds: o.microseconds(), Device: info.Name, Error: o.Error,
		Floor: microseconds(floor), Share: float64(floor) / float64(max(o.Time, 1)), Limit: limit,
		Bytes: o.Work.Bytes, Operations: o.Work.Operations, Scratch: o.Scratch,
		CopyCeiling: ceilings.Bytes, F32Ceiling: ceilings.F32, MatrixCeiling: ceilings.Matrix,
	}
}

func benchLines(w io.Writer, info hal.Info, ceilings cases.Ceilings) func(outcome) error {
	encoder := json.NewEncoder(w)
	return func(o outcome) error { return encoder.Encode(newBenchLine(o, info, ceilings)) }
}

// benchTable prints the head of a table, and returns what prints a row.
func benchTable(w io.Writer, info hal.Info, ceilings cases.Ceilings, nameWidth int) func(outcome) error {
	row := func(name, time, floor, share, limit, relativeError, speed string) error {
		text := fmt.Sprintf("%-*s  %10s  %10s  %5s  %-7s  %7s  %9s", nameWidth, name, time, floor, share, limit, relativeError, speed)
		_, err := fmt.Fprintln(w, strings.TrimRight(text, " "))
		return err
	}
	fmt.Fprintf(w, "device: %v\nceilings: %s\n\n", info, describeCeilings(ceilings))
	_ = row("case", "µs", "floor", "share", "ceiling", "error", "tokens/s") // a writer that fails does so for the next row too
	return func(o outcome) error {
		line := newBenchLine(o, info, ceilings)
		return row(o.name, fmt.Sprintf("%.1f", line.Microseconds), unlessZero("%.1f", line.Floor), unlessZero("%.0f %%", 100*line.Share),
			string(line.Limit), fmt.Sprintf("%.1e", o.Error), unlessZero("%.1f", o.tokensPerSecond()))
	}
}

func describeCeilings(c cases.Ceilings) string {
	if c.Bytes == 0 {
		return "unknown"
	}
	return fmt.Sprintf("memory %.4g GB/s", c.Bytes/1e9) + unlessZero(", f32 %.3g TFLOP/s", c.F32/1e12) + unlessZero(", matrix %.4g TFLOP/s", c.Matrix/1e12)
}

func unlessZero(format string, value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, value)
}
