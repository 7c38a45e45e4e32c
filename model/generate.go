package model

import (
	"context"
	"iter"
	"slices"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/sample"
)

// GenerateOptions says how tokens are chosen. The zero value takes the
// likeliest each time, until the model ends the text.
type GenerateOptions struct {
	Temperature float64 // divides the logits; 0 takes the likeliest token
	TopK        int     // keeps the likeliest TopK tokens; 0 keeps all
	TopP        float64 // then keeps the fewest whose probabilities reach TopP; 0 keeps all
	Seed        uint64  // one seed gives one text, on one device
	MaxTokens   int     // 0 means no limit
}

// Recommended returns the sampling that the model's generation_config.json asks for.
func (m *Model) Recommended() GenerateOptions {
	s := m.config.Sampling
	return GenerateOptions{Temperature: s.Temperature, TopK: s.TopK, TopP: s.TopP}
}

// Token is one step of generation.
type Token struct {
	ID int
	// Text holds whole characters only, so it is empty while one is incomplete,
	// and for a model without a tokenizer.
	Text string
	// End marks the token with which the model ends the text. Its own spelling is not in Text.
	End bool
}

// Generate continues a prompt, and yields each token as soon as it is known.
//
// It stops after an End token, after MaxTokens, or when the loop does. An error
// is the last thing yielded: the context's, or chain.ErrContextFull, among others.
func (m *Model) Generate(ctx context.Context, prompt []int, options GenerateOptions) iter.Seq2[Token, error] {
	return streamOf(func(emit func(Token) bool) error {
		sequence, err := m.NewSequence()
		if err != nil {
			return err
		}
		defer sequence.Close()
		g, err := m.newGenerator(sequence, options)
		if err != nil {
			return err
		}
		return g.run(ctx, prompt, emit)
	})
}

// Chat is Generate on the ChatPrompt of a conversation.
func (m *Model) Chat(ctx context.Context, messages []Message, options GenerateOptions) iter.Seq2[Token, error] {
	prompt, err := m.ChatPrompt(messages, nil)
	if err != nil {
		return func(yield func(Token, error) bool) { yield(Token{}, err) }
	}
	return m.Generate(ctx, prompt, options)
}

// streamOf yields the tokens that produce emits, and then its error, if it has one.
func streamOf(produce func(emit func(Token) bool) error) iter.Seq2[Token, error] {
	return func(yield func(Token, error) bool) {
		if err := produce(func(token Token) bool { return yield(token, nil) }); err != nil {
			yield(Token{}, err)
		}
	}
}

// generator makes one text.
type generator struct {
	choose    chooser
	spell     func(token Token, last bool) string
	stops     []int
	maxTokens int
}

func (m *Model) newGenerator(sequence *chain.Sequence, options GenerateOptions) (*generator, error) {
	if options.MaxTokens < 0 {
		return nil, errs.Invalid("MaxTokens is %d, and must not be negative", options.MaxTokens)
	}
	choose, err := newChooser(sequence, options)
	if err != nil {
		return nil, err
	}
	return &generator{choose: choose, spell: m.speller(), stops: m.stops, maxTokens: options.MaxTokens}, nil
}

// run feeds input, and emits what follows it. The last token is not fed.
func (g *generator) run(ctx context.Context, input []int, emit func(Token) bool) error {
	count := 0
	for id, err := range g.choose(ctx, input, g.maxTokens) {
		if err != nil {
			return err
		}
		count++
		token := Token{ID: id, End: slices.Contains(g.stops, id)}
		token.Text = g.spell(token, token.End || count == g.maxTokens)
		if !emit(token) || token.End {
			break
		}
	}
	return nil
}

// chooser feeds tokens and yields those that follow, as chain.Sequence.Greedy does.
type chooser func(ctx context.Context, tokens []int, limit int) iter.Seq2[int, error]

func newChooser(sequence *chain.Sequence, options GenerateOptions) (chooser, error) {
	sampler, err := sample.New(sample.Options{Temperature: options.Temperature, TopK: options.TopK, TopP: options.TopP, Seed: options.Seed})
	if err != nil {
		return nil, err
	}
	if options.Temperature == 0 {
		return sequence.Greedy, nil
	}
	next := func(ctx context.Context, tokens ...int) (int, error) {
		logits, err := sequence.Next(ctx, tokens...)
		if err != nil {
			return 0, err
		}
		return sampler.Next(logits)
	}
	return func(ctx context.Context, tokens []int, limit int) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			id, err := next(ctx, tokens...)
			for count := 1; yield(id, err) && err == nil && count != limit; count++ {
				id, err = next(ctx, id)
			}
		}
	}, nil
}

// speller returns what gives each token of one text its Text. The last also gets what was held back.
func (m *Model) speller() func(token Token, last bool) string {
	if m.tokenizerErr != nil {
		return func(Token, bool) string { return "" }
	}
	stream := m.tokenizer.NewStream()
	return func(token Token, last bool) (text string) {
		if !token.End {
			text = stream.Next(token.ID)
		}
		if last {
			text += stream.Flush()
		}
		return text
	}
}
