package chat

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/errs"
)

// strftime formats a time as C does in its default locale.
func strftime(moment time.Time, format string) (string, error) {
	layouts := map[string]string{
		"Y": "2006", "y": "06", "m": "01", "-m": "1", "B": "January", "b": "Jan",
		"d": "02", "-d": "2", "e": "_2", "j": "002", "A": "Monday", "a": "Mon",
		"H": "15", "I": "03", "-I": "3", "M": "04", "S": "05", "p": "PM",
		"F": time.DateOnly, "T": time.TimeOnly, "%": "%",
		"Z": "", "z": "", // transformers formats a time that has no zone.
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		length := 1
		if strings.HasPrefix(after, "-") {
			length = 2
		}
		directive := after[:min(length, len(after))]
		layout, ok := layouts[directive]
		if !ok {
			return "", errs.Unsupported("strftime_now does not support %q", "%"+directive)
		}
		out.WriteString(moment.Format(layout))
		format = after[len(directive):]
	}
}
