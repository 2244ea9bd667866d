package frame

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"aner-kernel/internal/calendar"
)

func init() {
	functions["cast"] = func(n *node) error {
		name, err := n.setting(String)
		if err != nil {
			return err
		}
		if n.t, err = typeNamed(name.Texts[0]); err != nil {
			return fmt.Errorf("the type of a cast %w", err)
		}
		if n.args[0].isMissingValue() {
			err = n.convert(0, n.t)
		}
		if n.kernel = castKernel(n.args[0].t, n.t); n.kernel == nil {
			return fmt.Errorf("%s, which cannot be cast to %s; to_date and to_time read dates, and days_since counts days",
				n.args[0].describe(), n.t)
		}
		return err
	}
}

// castKernel gives nil if the conversion has no meaning.
func castKernel(from, to *Type) kernel {
	switch {
	case from == to || from == Bool && to == Int64:
		return func(out *vector, in []*vector) { to.storage.copyTo(&out.Column, 0, &in[0].Column) }
	case to == String:
		return formatCells
	case from == String && to == Float64:
		return tryCells(parseNumber)
	case from == String:
		return tryCells(map[*Type]func(string) (int64, error){
			Int64: parseInteger, Bool: parseTruth, Date: parseDate, Time: parseTime,
		}[to])
	}
	switch [2]*Type{from, to} {
	case [2]*Type{Int64, Float64}, [2]*Type{Bool, Float64}:
		return mapCells(func(n int64) float64 { return float64(n) })
	case [2]*Type{Float64, Int64}:
		return tryCells(truncate)
	case [2]*Type{Int64, Bool}:
		return mapCells(func(n int64) int64 { return truthOf(n != 0) })
	case [2]*Type{Float64, Bool}:
		return mapCells(func(x float64) int64 { return truthOf(x != 0) })
	case [2]*Type{Date, Time}:
		return mapCells(func(day int64) int64 { return int64(calendar.Date(day).Start()) })
	case [2]*Type{Time, Date}:
		return mapCells(func(moment int64) int64 { return int64(calendar.Time(moment).Date()) })
	}
	return nil
}

func formatCells(out *vector, in []*vector) {
	const longestCell = 32
	out.spend(out.rows * longestCell)
	for row := range out.Texts {
		out.Texts[row] = in[0].Format(row)
	}
}

// widenExactly is the conversion to Float64 that nobody asked for.
var widenExactly = tryCells(func(n int64) (float64, error) {
	if compareExactly(n, float64(n)) != 0 {
		return 0, fmt.Errorf(`%d would be rounded beside Float64 values; cast("Float64") first if that will do`, n)
	}
	return float64(n), nil
})

func truncate(x float64) (int64, error) {
	if x < math.MinInt64 || x >= math.MaxInt64 {
		return 0, errors.New(FormatNumber(x) + " does not fit an Int64")
	}
	return int64(x), nil
}

// A textError is worded only if it is reported, which it is not when a condition guards its cell.
type textError struct{ text, problem string }

func (e textError) Error() string {
	return quote(e.text) + " " + e.problem + "; data.when(condition, (), …) makes such cells missing"
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, textError{text, "is not an Int64"}
	}
	return n, nil
}

func parseNumber(text string) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !isFinite(x) || strings.ContainsAny(text, "xX_") {
		return 0, textError{text, "is not a finite number"}
	}
	return x, nil
}

// ParseBool reads true, t or 1 as 1, and their opposites as 0, in any letter case.
func ParseBool(text string) (int64, bool) {
	truth, err := strconv.ParseBool(text)
	if err != nil && len(text) <= len("false") {
		truth, err = strconv.ParseBool(strings.ToLower(text))
	}
	return truthOf(truth), err == nil
}

func parseTruth(text string) (int64, error) {
	truth, ok := ParseBool(strings.TrimSpace(text))
	if !ok {
		return 0, textError{text, "is not true, false, t, f, 1 or 0"}
	}
	return truth, nil
}

func parseDate(text string) (int64, error) {
	day, err := calendar.ParseDate(text)
	return int64(day), err
}

func parseTime(text string) (int64, error) {
	moment, zoned, err := calendar.ParseTime(text)
	if zoned && err == nil {
		err = zoneToUTC
	}
	return int64(moment), err
}
