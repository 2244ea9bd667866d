package frame

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"aner-kernel/internal/calendar"
)

func init() {
	functions["to_date"] = func(n *node) error { return bindCalendarReader(n, Date) }
	functions["to_time"] = func(n *node) error { return bindCalendarReader(n, Time) }
	functions["days_since"], functions["add_days"], functions["format"] = bindDaysSince, bindAddDays, bindFormat
	for name, get := range map[string]func(time.Time) int{
		"year": time.Time.Year, "day": time.Time.Day,
		"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
		"month":   func(t time.Time) int { return int(t.Month()) },
		"weekday": func(t time.Time) int { return cmp.Or(int(t.Weekday()), 7) },
	} {
		functions[name] = func(n *node) error {
			err := n.needCalendar(0)
			unit := unitOf(n.args[0].t)
			n.t = Int64
			n.kernel = mapCells(func(cell int64) int64 { return int64(get((calendar.Time(cell) * unit).UTC())) })
			return err
		}
	}
}

func (n *node) needCalendar(i int) error { return n.need(i, "Dates or Times", Date, Time) }

// unitOf gives what a Date or a Time counts.
func unitOf(t *Type) calendar.Time {
	if t == Date {
		return calendar.Day
	}
	return 1
}

func bindCalendarReader(n *node, to *Type) error {
	format, err := n.setting(String)
	if err := cmp.Or(err, n.need(0, "Strings, Int64s, Dates or Times", String, Int64, Date, Time)); err != nil {
		return err
	}
	var reader *calendar.Reader
	if format != nil {
		if reader, err = calendar.NewReader(format.Texts[0]); err != nil {
			return err
		}
	}
	cell := func(t calendar.Time, zoned bool, err error) (int64, error) {
		if zoned && err == nil {
			err = zoneToUTC
		}
		if to == Date {
			return int64(t.Date()), err
		}
		return int64(t), err
	}
	n.t = to
	switch from := n.args[0].t; {
	case from == Date || from == Time:
		n.kernel = castKernel(from, to)
	case from == Int64 && reader == nil:
		return fmt.Errorf(`%s, so %s needs a format, such as "%%Y%%m%%d" for 20210304, or "%%s" for seconds since 1970`,
			n.args[0].describe(), n.expr.op)
	case from == Int64:
		n.kernel = tryCells(func(number int64) (int64, error) { return cell(reader.ParseNumber(number)) })
	case reader != nil:
		n.kernel = readCalendar(func(text string) (int64, error) { return cell(reader.Parse(text)) })
	case to == Date:
		n.kernel = readCalendar(parseDate)
	default:
		n.kernel = readCalendar(parseTime)
	}
	return nil
}

// readCalendar adds advice for a word such as NA, which a CSV file's column of dates keeps as text.
func readCalendar(parse func(string) (int64, error)) kernel {
	const longestWord = 20
	return tryCells(func(text string) (int64, error) {
		cell, err := parse(text)
		if err != nil && !isRemark(err) && len(text) <= longestWord && !strings.ContainsAny(text, "123456789") {
			err = wordError{err, text}
		}
		return cell, err
	})
}

type wordError struct {
	cause error
	word  string
}

func (e wordError) Error() string {
	return fmt.Sprintf("%v; if it means no value, read the file with missing_text: List(%s)", e.cause, quote(e.word))
}

func bindDaysSince(n *node) error {
	err := n.needCalendar(0)
	if other := n.args[1]; other.cells == nil || other.t != String {
		err = cmp.Or(err, n.needCalendar(1))
	}
	if err != nil {
		return err
	}
	t, err := n.unify(0)
	if t == Date {
		n.t, n.kernel = Int64, func(out *vector, in []*vector) {
			for row, day := range in[0].Integers {
				out.Integers[row] = day - in[1].Integers[row]
			}
		}
		return err
	}
	n.t, n.kernel = Float64, func(out *vector, in []*vector) {
		for row, moment := range in[0].Integers {
			out.Numbers[row] = calendar.Time(moment).DaysSince(calendar.Time(in[1].Integers[row]))
		}
	}
	return err
}

var errBeyondCalendar = errors.New("the day is outside the years 0 to 9999")

func bindAddDays(n *node) error {
	err := cmp.Or(n.needCalendar(0), n.need(1, "an Int64 count of days", Int64))
	unit := unitOf(n.args[0].t)
	n.t, n.kernel = n.args[0].t, func(out *vector, in []*vector) {
		for row, cell := range in[0].Integers {
			day, days := (calendar.Time(cell) * unit).Date(), calendar.Date(in[1].Integers[row])
			out.Integers[row] = cell + int64(days.Start()/unit)
			if days < calendar.FirstDate-day || days > calendar.LastDate-day {
				out.fail(row, errBeyondCalendar)
			}
		}
	}
	return err
}

func bindFormat(n *node) error {
	format, err := n.setting(String)
	if err := cmp.Or(err, n.needCalendar(0)); err != nil {
		return err
	}
	writer, err := calendar.NewWriter(format.Texts[0])
	if err != nil {
		return err
	}
	f := &formatter{Writer: writer, unit: unitOf(n.args[0].t)}
	n.t, n.kernel = String, f.compute
	return nil
}

// A formatter writes times. A large table has few days, so its threads share the texts of those that they have met.
type formatter struct {
	*calendar.Writer
	unit calendar.Time
	days atomic.Pointer[dayTexts] // nil until a block is large enough to need it
}

type (
	dayTexts [1 << 14]atomic.Pointer[dayText] // 44 years pass before two days have one place
	dayText  struct {
		day  calendar.Date
		text string
	}
)

func (f *formatter) compute(out *vector, in []*vector) {
	if f.Daily && out.rows == blockRows && f.days.Load() == nil && out.spend(int(unsafe.Sizeof(dayTexts{}))) {
		f.days.CompareAndSwap(nil, new(dayTexts))
	}
	days, buffer := f.days.Load(), []byte(nil)
	write := func(t calendar.Time) string {
		buffer = f.Append(buffer[:0], t)
		out.spend(len(buffer))
		return string(buffer)
	}
	for row, cell := range in[0].Integers {
		t := calendar.Time(cell) * f.unit
		if days == nil {
			out.Texts[row] = write(t)
			continue
		}
		day := t.Date()
		place := &days[uint64(day)%uint64(len(days))]
		known := place.Load()
		if known == nil || known.day != day {
			known = &dayText{day, write(t)}
			place.Store(known)
		}
		out.Texts[row] = known.text
	}
}
