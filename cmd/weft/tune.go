package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
)

func newTuneCommand(choice *deviceChoice) *cobra.Command {
	var options weft.TuneOptions
	command := &cobra.Command{
		Use:   "tune [OPERATION...]",
		Short: "Find the fastest tiles for the device, and save them",
		Long: "Time the kernels' candidate tiles on problems of typical shapes, check each against float64, and save a profile\n" +
			"that every program which uses weft then finds. An OPERATION is matmul, attention, delta or scan; the default is all.",
		RunE: func(command *cobra.Command, operations []string) error {
			out := command.OutOrStdout()
			options.Operations = operations
			options.Progress = func(result weft.TuneResult, done, total int) { printTuned(out, result, done, total) }
			report, err := weft.Tune(command.Context(), options, choice.options()...)
			if err == nil {
				printTuneSummary(out, report)
			}
			return err
		},
	}
	command.Flags().DurationVar(&options.Duration, "time", 0, "take about this `duration` at most, such as 30s or 10m (default 2m)")
	return command
}

func printTuned(w io.Writer, r weft.TuneResult, done, total int) {
	fmt.Fprintf(w, "[%d/%d] %s\n", done, total, r.Problem)
	if r.Skipped != nil {
		printField(w, "skipped", oneLine(r.Skipped))
		return
	}
	timed := func(took time.Duration, tiles string) string {
		return fmt.Sprintf("%9.1f µs  %s", float64(took)/float64(time.Microsecond), tiles)
	}
	printField(w, r.Kernel, fmt.Sprintf("%s (the default; %d of %d tried)", timed(r.DefaultTime, r.Default), r.Tried, r.Candidates))
	if r.Chosen != r.Default {
		printField(w, "chosen", fmt.Sprintf("%s (%.2f times as fast)", timed(r.ChosenTime, r.Chosen), float64(r.DefaultTime)/float64(r.ChosenTime)))
	}
	for _, reason := range r.Rejected {
		printField(w, "rejected", oneLine(reason))
	}
}

func printTuneSummary(w io.Writer, report weft.TuneReport) {
	if len(report.Results) == 0 {
		fmt.Fprintf(w, "%v has no tiles to tune\n", report.Device)
		return
	}
	var changed, kept, skipped, rejected int
	for _, r := range report.Results {
		switch rejected += len(r.Rejected); {
		case r.Skipped != nil:
			skipped++
		case r.Chosen != r.Default:
			changed++
		default:
			kept++
		}
	}
	fmt.Fprintf(w, "\n%v: %d changed, %d kept, %d skipped; candidates rejected: %d\n", report.Device, changed, kept, skipped, rejected)
	if report.Profile == "" {
		fmt.Fprintln(w, "nothing was measured, so no profile was saved")
	} else {
		fmt.Fprintln(w, "saved", report.Profile)
	}
}
