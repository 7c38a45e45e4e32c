package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/hal"
)

// describeVariant lists the programs that one operation runs, each once.
func describeVariant(programs []hal.Program, describe func(hal.Program) string) string {
	var steps []string
	for _, program := range programs {
		if step := describe(program); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return strings.Join(steps, " + ")
}

func kernelName(program hal.Program) string { return strings.TrimSuffix(program.Name(), ".wgsl") }

func kernelWithTiles(program hal.Program) string {
	return fmt.Sprint(program)
}
