package tuning

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// unlikeness tells how far apart two candidates are, from their names alone:
// by the octaves between their numbers, and by one more if their words differ.
func unlikeness(a, b string) float64 {
	numbersA, numbersB := numbersIn(a), numbersIn(b)
	if len(numbersA) != len(numbersB) {
		return math.MaxFloat64
	}
	octaves, _ := octavesApart(numbersA, numbersB)
	if !slices.Equal(strings.FieldsFunc(a, unicode.IsDigit), strings.FieldsFunc(b, unicode.IsDigit)) {
		octaves++
	}
	return octaves
}

func numbersIn(name string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}
