package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/errs"
)

// object reads the keys of a JSON object. It keeps the first failure, which
// names the key and its value, so that callers can read many keys and check
// once. A read that fails returns its fallback.
type object struct {
	path    string // of a nested object, with a final dot
	values  map[string]json.RawMessage
	failure *error // shared with nested objects
}

// parseObject accepts a byte-order mark, which editors on Windows add.
func parseObject(data []byte) (object, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return object{}, errs.Invalid("not text: %w", err)
	}
	root := object{failure: new(error)}
	if err := json.Unmarshal(text, &root.values); err != nil {
		return object{}, errs.Invalid("not a valid JSON object: %w", err)
	}
	return root, nil
}

func (o object) err() error { return *o.failure }

// present reports whether the key is there, even as null.
func (o object) present(key string) bool { return o.values[key] != nil }

// has reports whether the key is there and is not null.
func (o object) has(key string) bool { return o.present(key) && !o.is(key, "null") }

func (o object) is(key, literal string) bool { return string(o.values[key]) == literal }

func (o object) invalid(key, format string, args ...any) {
	o.fail(ErrInvalid, key, fmt.Sprintf(format, args...))
}

func (o object) unsupported(key, format string, args ...any) {
	o.fail(ErrUnsupported, key, fmt.Sprintf(format, args...))
}

func (o object) fail(kind error, key, reason string) {
	if o.err() == nil {
		*o.failure = errs.New(kind, "%s%s is %s: %s", o.path, key, o.show(key), reason)
	}
}

func (o object) show(key string) string {
	const limit = 80
	var compact bytes.Buffer
	if json.Compact(&compact, o.values[key]) != nil {
		return "absent"
	}
	if compact.Len() > limit {
		return string(bytes.ToValidUTF8(compact.Bytes()[:limit], nil)) + "..."
	}
	return compact.String()
}

// decode leaves target alone if the key is absent or null.
func (o object) decode(key string, target any, want string) {
	if o.has(key) && json.Unmarshal(o.values[key], target) != nil {
		o.invalid(key, "want %s", want)
	}
}

// child returns a nested object, which is empty if the key is absent or null.
func (o object) child(key string) object {
	child := object{path: o.path + key + ".", failure: o.failure}
	o.decode(key, &child.values, "an object")
	return child
}

func (o object) text(key, fallback string) string {
	o.decode(key, &fallback, "a string")
	return fallback
}

func (o object) flag(key string, fallback bool) bool {
	o.decode(key, &fallback, "true or false")
	return fallback
}

func (o object) number(key string, fallback, low, high float64) float64 {
	value := fallback
	o.decode(key, &value, "a number")
	if o.has(key) && (value < low || value > high) {
		o.invalid(key, "want a number from %v to %v", low, high)
		return fallback
	}
	return value
}

// integer also accepts a whole number written as 4096.0.
func (o object) integer(key string, fallback, low, high int) int {
	value := float64(fallback)
	o.decode(key, &value, "an integer")
	if o.has(key) && (value < float64(low) || value > float64(high) || value != math.Trunc(value)) {
		o.invalid(key, "want an integer from %d to %d", low, high)
		return fallback
	}
	return int(value)
}
