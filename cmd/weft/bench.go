package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
)

func newBenchCommand(choice *deviceChoice, all suite, method cases.Method) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Time kernels, chains and models at full size",
		Long: "Time kernels, chains and models on random data, and check their output against float64.\n" +
			"A NAME is one of these cases, or else the start of several:\n\n  " + strings.Join(all.names(), "\n  "),
		ValidArgs: all.names(),
		RunE: func(command *cobra.Command, names []string) error {
			picked, err := all.pick(names)
			if err != nil {
				return err
			}
			device, err := choice.open()
			if err != nil {
				return err
			}
			defer device.Close()

			var report func(outcome) error
			if asJSON {
				report = benchLines(command.OutOrStdout(), device.Info())
			} else {
				report = benchTable(command.OutOrStdout(), device.Info(), picked.nameWidth())
			}
			return picked.run(command.Context(), device, method, func(o outcome) error {
				if o.err != nil {
					_, err := fmt.Fprintf(command.ErrOrStderr(), "%s failed: %s\n", o.name, oneLine(o.err))
					return err
				}
				return report(o)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each case")
	return command
}

// benchTable prints the head of a table, and returns what prints a row.
func benchTable(w io.Writer, info hal.Info, nameWidth int) func(outcome) error {
	fmt.Fprintf(w, "device: %v\n\n%-*s  %12s  %7s  %9s\n", info, nameWidth, "case", "µs", "error", "tokens/s")
	return func(o outcome) error {
		row := fmt.Sprintf("%-*s  %12.1f  %7.1e", nameWidth, o.name, o.microseconds(), o.Error)
		if speed := o.tokensPerSecond(); speed > 0 {
			row += fmt.Sprintf("  %9.1f", speed)
		}
		_, err := fmt.Fprintln(w, row)
		return err
	}
}

// benchLine is one line of --json.
type benchLine struct {
	Name         string  `json:"name"`
	Backend      string  `json:"backend"`
	Microseconds float64 `json:"us"`
	Device       string  `json:"device"`
	Error        float64 `json:"error"`
}

func benchLines(w io.Writer, info hal.Info) func(outcome) error {
	encoder := json.NewEncoder(w)
	return func(o outcome) error {
		return encoder.Encode(benchLine{Name: o.name, Backend: info.Backend, Microseconds: o.microseconds(), Device: info.Name, Error: o.Error})
	}
}
