package report

import (
	"strconv"
	"strings"
)

// Number writes x for a message, with every digit, and infinities and NaN as Aner spells them.
func Number(x float64) string {
	return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64)), "+")
}
