package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/chain"
)

// chainFlags holds the flags of `weft apply` that only a chain takes.
type chainFlags struct {
	options chain.Options
	profile bool
	trace   string
}

var chainFlagNames = []string{"placement", "guards", "profile", "trace"}

func (f *chainFlags) register(command *cobra.Command) {
	flags, guards := command.Flags(), chain.DefaultGuards()
	flags.Func("placement", "a chain's weights are `where`: automatic, resident, mapped or streamed (default automatic)", f.setPlacement)
	flags.Func("guards", fmt.Sprintf("a chain's first range guards `A,C,E`, as powers of two (default %s)", describeGuards(guards)), f.setGuards)
	flags.BoolVar(&f.profile, "profile", false, "print a chain's time by label, its memory and its largest activations")
	flags.StringVar(&f.trace, "trace", "", "write a chain's operations to this `file` as a Chrome trace")
}

// checkChainFlags refuses a chain's flags for another operation.
func checkChainFlags(command *cobra.Command, op string) error {
	for _, name := range chainFlagNames {
		if op != chainOp && command.Flags().Changed(name) {
			return fmt.Errorf("--%s is only for the op %q, and the op is %q", name, chainOp, op)
		}
	}
	return nil
}

func (f *chainFlags) setPlacement(name string) error {
	for placement := chain.Automatic; placement <= chain.Streamed; placement++ {
		if placement.String() == name {
			f.options.Placement = placement
			return nil
		}
	}
	return errors.New("want automatic, resident, mapped or streamed")
}

// setGuards leaves the range of each guard for the chain to check.
func (f *chainFlags) setGuards(text string) error {
	malformed := errors.New("want three integers, such as " + describeGuards(chain.DefaultGuards()))
	var values []int
	for word := range strings.SplitSeq(text, ",") {
		value, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return malformed
		}
		values = append(values, value)
	}
	if len(values) != 3 {
		return malformed
	}
	f.options.Guards = &chain.Guards{Norm: values[0], QKV: values[1], MLP: values[2]}
	return nil
}

func describeGuards(g chain.Guards) string { return fmt.Sprintf("%d,%d,%d", g.Norm, g.QKV, g.MLP) }
