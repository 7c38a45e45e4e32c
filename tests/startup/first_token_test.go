package startup

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/model"
)

// jobVariable tells a child process what to measure.
const jobVariable = "WEFT_BENCH_JOB"

type job struct{ Backend, Model, CacheDir string }

// stages holds durations by name.
type stages map[string]time.Duration

func TestMain(m *testing.M) {
	text, isChild := os.LookupEnv(jobVariable)
	if !isChild {
		os.Exit(m.Run())
	}
	var j job
	times := stages{}
	err := json.Unmarshal([]byte(text), &j)
	if err == nil {
		err = j.run(context.Background(), times)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(times)
	}
	if err != nil {
		slog.Error("the job failed", "reason", err)
		os.Exit(1)
	}
}

// BenchmarkFirstToken starts a process for each run, and reports the median of each stage.
// Cold, it has neither weft's cache nor the driver's own. The checkpoint is always in the page cache.
func BenchmarkFirstToken(b *testing.B) {
	dir := modelFolder(b)
	for _, backend := range testdevice.Backends() {
		b.Run(backend, func(b *testing.B) { benchmarkFirstToken(b, backend, dir) })
	}
}

func benchmarkFirstToken(b *testing.B, backend, dir string) {
	testdevice.Shared(b, backend) // keeps the GPU awake between the processes
	var ours, drivers string      // the caches, as the last cold run left them
	empty := b.TempDir
	cold := func(b *testing.B) stages {
		ours, drivers = empty(), empty()
		return job{backend, dir, ours}.start(b, drivers)
	}
	measure := func(name string, start func(*testing.B) stages) {
		b.Run(name, func(b *testing.B) {
			if name != "cold" && ours == "" {
				cold(b)
			}
			var runs []stages
			for b.Loop() {
				runs = append(runs, start(b))
			}
			reportMedians(b, runs)
		})
	}
	measure("cold", cold)
	measure("warm", func(b *testing.B) stages { return job{backend, dir, ours}.start(b, drivers) })
	if backend == "vulkan" {
		measure("only_weft_warm", func(b *testing.B) stages { return job{backend, dir, ours}.start(b, empty()) })
		measure("only_driver_warm", func(b *testing.B) stages { return job{backend, dir, "off"}.start(b, drivers) })
	}
}

func reportMedians(b *testing.B, runs []stages) {
	for name := range runs[0] {
		slices.SortFunc(runs, func(x, y stages) int { return int(x[name] - y[name]) })
		b.ReportMetric(runs[len(runs)/2][name].Seconds()*1000, name+"-ms")
	}
}

// start runs the job in a process of its own. NVIDIA's driver and Mesa's keep their caches where it says.
func (j job) start(b *testing.B, driverCache string) (times stages) {
	text, err := json.Marshal(j)
	require.NoError(b, err)
	child := exec.CommandContext(b.Context(), os.Args[0])
	child.Env = append(os.Environ(), jobVariable+"="+string(text),
		"__GL_SHADER_DISK_CACHE_PATH="+driverCache, "MESA_SHADER_CACHE_DIR="+driverCache)
	child.Stderr = os.Stderr
	output, err := child.Output()
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(output, &times))
	return times
}

// run ends without closing anything, as many programs do.
func (j job) run(ctx context.Context, times stages) error {
	begun := time.Now()
	last := begun
	lap := func(name string) { times[name], last = time.Since(last), time.Now() }

	device, err := weft.Open(weft.WithBackend(j.Backend), weft.WithCacheDir(j.CacheDir), weft.WithLogger(slog.New(openTimes{slog.DiscardHandler, times})))
	if err != nil {
		return err
	}
	last = time.Now()
	loaded, err := model.Load(ctx, device, j.Model, model.LoadOptions{})
	if err != nil {
		return err
	}
	lap("load")
	for _, name := range []string{"prompt", "prompt_again"} {
		for _, err := range loaded.Generate(ctx, slices.Repeat([]int{11, 12}, 32), model.GenerateOptions{MaxTokens: 1}) {
			if err != nil {
				return err
			}
			if lap(name); name == "prompt" {
				times["total"] = time.Since(begun)
			}
		}
		last = time.Now()
	}
	return nil
}

// openTimes collects the durations that Open logs.
type openTimes struct {
	slog.Handler
	times stages
}

func (openTimes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (o openTimes) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Value.Kind() == slog.KindDuration {
			o.times["open_"+attr.Key] = attr.Value.Duration()
		}
	}
	return nil
}
