package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/sample"
	"github.com/weft/weft/model"
)

// defaultTopK is what transformers samples with when a model names none.
const defaultTopK = 50

// generateFlags holds the flags of `weft generate`.
type generateFlags struct {
	modelFlags
	system     string
	raw, think bool
	sampling   model.GenerateOptions
	given      func(flag string) bool
}

func newGenerateCommand(choice *deviceChoice) *cobra.Command {
	var f generateFlags
	command := &cobra.Command{
		Use:   "generate PROMPT",
		Short: "Answer a prompt with a language model",
		Long: "Answer a prompt with a Llama or Qwen3 model. The answer goes to stdout, and all else to stderr.\n" +
			"A PROMPT of - is read from stdin.",
		Example: `  weft generate "Why is the sky blue?"`,
		Args:    takes("one PROMPT in quotes"),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command, choice, args[0]) },
	}
	flags := command.Flags()
	flags.StringVar(&f.model, "model", "Qwen/Qwen3-0.6B", "a folder, a CMF file, or a `name` on the Hugging Face hub")
	f.addQuantize(command)
	flags.StringVar(&f.system, "system", "", "a system `message`")
	flags.BoolVar(&f.raw, "raw", false, "continue the prompt as it is, without the chat template")
	flags.BoolVar(&f.think, "think", false, "let a model that can, such as Qwen3, think before it answers")
	flags.Float64Var(&f.sampling.Temperature, "temperature", 0, "divide the logits by `T`; 0 takes the likeliest token (default: the model's)")
	flags.IntVar(&f.sampling.TopK, "top-k", 0, "keep the likeliest `K` tokens; 0 keeps all (default: the model's, or 50)")
	flags.Float64Var(&f.sampling.TopP, "top-p", 0, "then keep the fewest whose probabilities reach `P` (default: the model's, or 1)")
	flags.Uint64Var(&f.sampling.Seed, "seed", 1, "one seed `N` gives one answer, on one device")
	flags.IntVar(&f.sampling.MaxTokens, "max-tokens", 1024, "stop after `N` tokens; 0 means no limit")
	f.given = flags.Changed
	return command
}

func (f *generateFlags) run(command *cobra.Command, choice *deviceChoice, text string) (err error) {
	ctx, stderr := command.Context(), command.ErrOrStderr()
	// A mistake in the flags must not cost a download.
	if err := f.validate(); err != nil {
		return err
	}
	if text, err = readPrompt(ctx, text, command.InOrStdin()); err != nil {
		return err
	}
	m, closeAll, err := f.load(command, choice)
	if err != nil {
		return err
	}
	defer closeAll()

	prompt, err := f.encode(m, text, stderr)
	if err != nil {
		return err
	}
	options := f.over(m.Recommended())
	if options.Temperature == 0 && (f.given("top-k") || f.given("top-p") || f.given("seed")) {
		fmt.Fprintln(stderr, "note: the temperature is 0, so --top-k, --top-p and --seed change nothing")
	}
	return answer(ctx, m, prompt, options, command.OutOrStdout(), stderr)
}

func (f *generateFlags) validate() error {
	switch {
	case f.model == "":
		return errors.New("--model is empty")
	case f.sampling.MaxTokens < 0:
		return fmt.Errorf("--max-tokens is %d, and must not be negative", f.sampling.MaxTokens)
	case f.raw && (f.system != "" || f.think):
		return errors.New("--system and --think go to the chat template, which --raw leaves out")
	}
	_, err := sample.New(sample.Options{Temperature: f.sampling.Temperature, TopK: f.sampling.TopK, TopP: f.sampling.TopP})
	return err
}

// over returns the sampling flags that were given, with the model's recommendation for the others.
func (f *generateFlags) over(recommended model.GenerateOptions) model.GenerateOptions {
	options := f.sampling
	if !f.given("temperature") {
		options.Temperature = recommended.Temperature
	}
	if !f.given("top-p") {
		options.TopP = recommended.TopP
	}
	if !f.given("top-k") {
		options.TopK = recommended.TopK
		// A model that asks for sampling has a top-k of 0 only if it says so.
		if recommended.Temperature == 0 && options.Temperature > 0 {
			options.TopK = defaultTopK
		}
	}
	return options
}

// readPrompt returns the argument, or for "-" stdin without its last line ending.
func readPrompt(ctx context.Context, text string, stdin io.Reader) (string, error) {
	if text == "-" {
		data, err := readAll(ctx, stdin)
		if err != nil {
			return "", fmt.Errorf("reading the prompt: %w", err)
		}
		text = withoutLineEnding(string(data))
	}
	if text == "" {
		return "", errors.New("the prompt is empty")
	}
	return text, nil
}

func (f *generateFlags) encode(m *model.Model, text string, stderr io.Writer) ([]int, error) {
	if f.raw {
		return m.Encode(text)
	}
	var messages []model.Message
	if f.system != "" {
		messages = append(messages, model.Message{Role: "system", Content: f.system})
	}
	messages = append(messages, model.Message{Role: "user", Content: text})
	prompt, err := m.ChatPrompt(messages, map[string]any{"enable_thinking": f.think})
	if !errors.Is(err, model.ErrNoChatTemplate) {
		return prompt, err
	}
	if f.system != "" {
		return nil, fmt.Errorf("--system cannot be used: %w", err)
	}
	fmt.Fprintln(stderr, "note: the model has no chat template, so it continues the prompt as with --raw")
	return m.Encode(text)
}

// answer streams the model's text, and then reports its speed.
func answer(ctx context.Context, m *model.Model, prompt []int, options model.GenerateOptions, stdout, stderr io.Writer) error {
	var (
		arrivals        []time.Duration
		ended, lineOpen bool
		failure         error
	)
	start := time.Now()
	for token, err := range m.Generate(ctx, prompt, options) {
		if err == nil && token.Text != "" {
			_, err = io.WriteString(stdout, token.Text)
			lineOpen = !strings.HasSuffix(token.Text, "\n")
		}
		if failure = err; failure != nil {
			break
		}
		arrivals, ended = append(arrivals, time.Since(start)), token.End
	}
	if lineOpen {
		fmt.Fprintln(stdout)
	}
	if failure != nil {
		return failure
	}
	if !ended {
		fmt.Fprintf(stderr, "note: --max-tokens %d cut the answer short\n", options.MaxTokens)
	}
	printSpeed(stderr, len(prompt), arrivals)
	return nil
}

// printSpeed takes the time at which each token of the answer was known. The first ends the prompt.
func printSpeed(w io.Writer, promptTokens int, arrivals []time.Duration) {
	fmt.Fprintf(w, "prompt: %d tokens, %.1f tokens/s\n", promptTokens, rate(promptTokens, arrivals[0]))
	timed := arrivals
	if len(timed) > 2 {
		timed = timed[1:] // the first step of decoding builds its pipelines
	}
	if steps := len(timed) - 1; steps > 0 {
		fmt.Fprintf(w, "decode: %d tokens, %.1f tokens/s\n", len(arrivals), rate(steps, timed[steps]-timed[0]))
	}
}
