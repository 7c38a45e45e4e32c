package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/cases"
)

// newBenchCommand times the usual cases, unless it is given names.
func newBenchCommand(choice *deviceChoice, usual, onRequest suite, method cases.Method) *cobra.Command {
	var asJSON bool
	all := slices.Concat(usual, onRequest)
	command := &cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Time kernels, chains and models at full size",
		Long: "Time kernels, chains and models on random data, check their output against float64,\n" +
			"and show their share of the device's measured ceiling.\n" +
			"A NAME is one of these cases, or else the start of several:\n\n  " + strings.Join(usual.names(), "\n  ") +
			"\n\nThese are ten times as long, and run only when they are named:\n\n  " + strings.Join(onRequest.names(), "\n  "),
		ValidArgs: all.names(),
		RunE: func(command *cobra.Command, names []string) (err error) {
			ctx, picked := command.Context(), usual
			if len(names) > 0 {
				if picked, err = all.pick(names); err != nil {
					return err
				}
			}
			device, err := choice.open()
			if err != nil {
				return err
			}
			defer device.Close()

			ceilings, err := cases.MeasureCeilings(ctx, device, method)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				fmt.Fprintf(command.ErrOrStderr(), "no ceilings: %s\n", oneLine(err))
			}

			var report func(outcome) error
			if asJSON {
				report = benchLines(command.OutOrStdout(), device.Info(), ceilings)
			} else {
				report = benchTable(command.OutOrStdout(), device.Info(), ceilings, picked.nameWidth())
			}
			return picked.run(ctx, device, method, func(o outcome) error {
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
