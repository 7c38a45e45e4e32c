package weft_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/weft/weft"
)

// An installer can tune once. It is not an error if the machine has no GPU.
func ExampleTune() {
	report, err := weft.Tune(context.Background(), weft.TuneOptions{
		Duration: 30 * time.Second,
		Progress: func(result weft.TuneResult, done, total int) {
			fmt.Printf("%d/%d %s: %v, was %v\n", done, total, result.Problem, result.ChosenTime, result.DefaultTime)
		},
	}, weft.WithBackend("cpu")) // without this option, the best device
	if err != nil {
		log.Fatal(err)
	}
	if report.Profile == "" {
		fmt.Println("nothing to tune on", report.Device.Backend)
	}
	// Output: nothing to tune on cpu
}
