package main

import (
	"context"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 drops a byte-order mark, and converts the UTF-16 that one may announce, as PowerShell writes it.
func asUTF8(source io.Reader) io.Reader { return transform.NewReader(source, &markDecoder{}) }

// markDecoder is unicode.BOMOverride without its wait for three bytes, which a first line of "y" never ends.
type markDecoder struct {
	transform.NopResetter
	chosen transform.Transformer
}

func (d *markDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if d.chosen == nil {
		if len(src) == 0 {
			return 0, 0, nil
		}
		if d.chosen = transform.Nop; src[0] >= utf8.RuneSelf {
			d.chosen = unicode.BOMOverride(transform.Nop)
		}
	}
	return d.chosen.Transform(dst, src, atEOF)
}

// unlimited is a limit for readInput.
const unlimited = math.MaxInt64

// readInput returns at most limit bytes of the text in a file, or in stdin for "-".
func readInput(command *cobra.Command, path string, limit int64) ([]byte, error) {
	source := command.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return untilCancelled(command.Context(), func() ([]byte, error) { return io.ReadAll(io.LimitReader(asUTF8(source), limit)) })
}

// untilCancelled waits for a read of stdin. A read cannot be cancelled, so Ctrl-C abandons it.
func untilCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var data, none T
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return data, err
	}
}

func withoutLineEnding(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}
