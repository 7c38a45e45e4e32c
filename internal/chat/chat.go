// Package chat turns a conversation into a prompt with a model's chat template,
// as apply_chat_template of transformers does.
//
// The Jinja engine departs from Python's Jinja in many small ways, so a template
// is rewritten before it is compiled (scan.go, rewrite.go), to call this
// package's own filters where the engine's differ (runtime.go).
//
// These differences remain. An undefined value that is added to or looked into
// counts as empty, where Python stops. Tuples print as lists, ~ prints none as
// nothing, and % and // round toward zero. % does not format strings.
package chat

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/ardanlabs/jinja"

	"github.com/weft/weft/internal/errs"
)

// ErrNoTemplate reports that a model has no chat template.
var ErrNoTemplate = errors.New("the model has no chat template")

// Message is one turn of a conversation.
type Message struct{ Role, Content string }

// Template is a model's chat template. It is safe for concurrent use.
type Template struct {
	compiled      *jinja.Template
	specialTokens map[string]string // by variable, such as "eos_token"
	now           func() time.Time
}

func compile(source string, specialTokens map[string]string) (_ *Template, err error) {
	defer recoverAsError(&err)
	rewritten, err := rewrite(source)
	if err != nil {
		return nil, err
	}
	compiled, err := jinja.Compile(rewritten)
	if err != nil {
		return nil, errs.Invalid("%w", err)
	}
	return &Template{compiled: compiled, specialTokens: specialTokens, now: time.Now}, nil
}

// EOS returns the text of the token that ends a turn, or "" if the model names none.
func (t *Template) EOS() string {
	return t.specialTokens["eos_token"]
}

// Render returns the prompt that asks for the assistant's next turn. Variables,
// such as enable_thinking, may hold anything that encoding/json can encode.
// They override the special tokens and add_generation_prompt.
func (t *Template) Render(messages []Message, variables map[string]any) (string, error) {
	return t.render(messages, variables, noMarker)
}

func (t *Template) render(messages []Message, variables map[string]any, marker rune) (string, error) {
	if len(messages) == 0 {
		return "", errs.Invalid("the conversation has no messages")
	}
	scope := map[string]jinja.Value{
		"add_generation_prompt": jinja.NewBool(true),
		"tools":                 jinja.None(),
		"documents":             jinja.None(),
	}
	for name, token := range t.specialTokens {
		scope[name] = jinja.NewString(token)
	}
	for name, variable := range variables {
		value, err := toValue(variable)
		if err != nil {
			return "", errs.Invalid("chat template variable %q: %w", name, err)
		}
		scope[name] = value
	}
	scope["messages"] = messageList(messages)
	maps.Copy(scope, (&runtime{now: t.now(), marker: marker}).functions())

	text, err := t.execute(scope)
	if err != nil {
		return "", fmt.Errorf("chat template: %w", err)
	}
	return text, nil
}

func (t *Template) execute(scope map[string]jinja.Value) (text string, err error) {
	defer recoverAsError(&err)
	text, err = t.compiled.RenderValues(scope)
	if err != nil && !errors.Is(err, errs.ErrUnsupported) {
		err = errs.Invalid("%w", err)
	}
	return text, err
}

func messageList(messages []Message) jinja.Value {
	items := make([]jinja.Value, len(messages))
	for i, message := range messages {
		items[i] = jinja.NewDict()
		items[i].AsDict().Set("role", jinja.NewString(message.Role))
		items[i].AsDict().Set("content", jinja.NewString(message.Content))
	}
	return jinja.NewList(items)
}

func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = errs.Invalid("the Jinja engine failed: %v", cause)
	}
}
