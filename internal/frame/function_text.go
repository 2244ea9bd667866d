package frame

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"
)

func init() {
	for name, f := range map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper} {
		functions[name] = textFunction(String, func(out *vector, in []*vector, row int) {
			if text := in[0].Texts[row]; out.spend(len(text)) {
				out.Texts[row] = f(text)
			}
		})
	}
	functions["trim"] = textFunction(String, func(out *vector, in []*vector, row int) {
		out.Texts[row] = strings.TrimSpace(in[0].Texts[row])
	})
	functions["len"] = textFunction(Int64, func(out *vector, in []*vector, row int) {
		out.Integers[row] = int64(utf8.RuneCountInString(in[0].Texts[row]))
	})
	for name, holds := range map[string]func(text, part string) bool{
		"contains": strings.Contains, "starts_with": strings.HasPrefix, "ends_with": strings.HasSuffix,
	} {
		functions[name] = textFunction(Bool, func(out *vector, in []*vector, row int) {
			out.Integers[row] = truthOf(holds(in[0].Texts[row], in[1].Texts[row]))
		})
	}
	functions["replace"], functions["slice"] = textFunction(String, replace), bindSlice
}

// textFunction binds a function whose arguments are all texts.
func textFunction(result *Type, compute func(out *vector, in []*vector, row int)) func(*node) error {
	return func(n *node) (err error) {
		n.t, n.kernel = result, eachText(compute)
		for i := range n.args {
			err = cmp.Or(err, n.need(i, "Strings", String))
		}
		return err
	}
}

// eachText computes the cells that are not missing. A long text takes long enough to look for an interrupt first.
func eachText(compute func(out *vector, in []*vector, row int)) kernel {
	return func(out *vector, in []*vector) {
		const long = 4096
		for row, text := range in[0].Texts {
			if len(text) > long && out.failed == nil {
				out.settle()
			}
			if out.failed == nil && !out.IsMissing(row) {
				compute(out, in, row)
			}
		}
	}
}

var concatenate = eachText(func(out *vector, in []*vector, row int) {
	if a, b := in[0].Texts[row], in[1].Texts[row]; out.spend(len(a) + len(b)) {
		out.Texts[row] = a + b
	}
})

var errEmptyOld = errors.New("replace needs a text to look for, and old is empty")

func replace(out *vector, in []*vector, row int) {
	text, old, with := in[0].Texts[row], in[1].Texts[row], in[2].Texts[row]
	if old == "" {
		out.fail(row, errEmptyOld)
	} else if count := strings.Count(text, old); count == 0 || out.spend(len(text)+count*(len(with)-len(old))) {
		out.Texts[row] = strings.Replace(text, old, with, count)
	}
}

func bindSlice(n *node) error {
	n.t, n.kernel = String, eachText(func(out *vector, in []*vector, row int) {
		text := in[0].Texts[row]
		start := byteOffset(text, in[1].Integers[row])
		out.Texts[row] = text[start:max(start, byteOffset(text, in[2].Integers[row]))]
	})
	return cmp.Or(n.need(0, "Strings", String), n.need(1, "Int64 positions", Int64), n.need(2, "Int64 positions", Int64))
}

// byteOffset finds a code point, counted from the end if the position is negative, and stops at the text's ends.
func byteOffset(text string, position int64) int {
	if position < 0 {
		position += int64(utf8.RuneCountInString(text))
	}
	for offset := range text {
		if position <= 0 {
			return offset
		}
		position--
	}
	return len(text)
}
