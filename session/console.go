package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"aner-kernel/internal/memory"
	"aner-kernel/internal/render"
)

const (
	// Once a cell has printed its limit, only so much of the end of its text is kept.
	tailLines, tailBytes = 20, 4 << 10

	// Displays have an allowance of their own, which grows with the limit on text. Charging each at least
	// leastDisplayBytes bounds their number too, since a browser is slow to lay out thousands.
	displayBytesPerTextByte = 16
	leastDisplayAllowance   = 4 << 20
	leastDisplayBytes       = 32 << 10
)

// A console passes one cell's output to the front end, within the limit.
type console struct {
	output Output
	limit  int64 // 0 for none

	printed int64  // bytes offered, shown or not
	shown   int64  // bytes passed on
	midLine bool   // the last text passed on did not end its line
	tail    []byte // the latest text beyond the limit

	displayed     int64
	hiddenDisplay int
}

func (c *console) Print(text string) {
	room := c.limit - c.printed
	c.printed += int64(len(text))
	if c.limit == 0 || c.printed <= c.limit {
		c.shown += int64(len(text))
		c.write(text)
		return
	}
	if room >= 0 {
		head := wholeLines(text, int(room))
		c.shown += int64(len(head))
		c.write(head)
		c.notice("This cell has printed %s, its limit, so only its last lines follow. --max-output raises the limit.",
			memory.Format(c.limit))
		text = text[len(head):]
	}
	c.tail = append(c.tail, text[max(0, len(text)-2*tailBytes):]...)
	if len(c.tail) > 4*tailBytes {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-2*tailBytes:]...)
	}
}

// wholeLines gives the start of text that fits in room bytes. It cuts inside a line only if that is a long one.
func wholeLines(text string, room int) string {
	if end := strings.LastIndexByte(text[:room], '\n') + 1; room-end < tailBytes {
		return text[:end]
	}
	for room > 0 && !utf8.RuneStart(text[room]) {
		room--
	}
	return text[:room]
}

func (c *console) write(text string) {
	if text != "" && c.output.Print != nil {
		c.output.Print(text)
		c.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (c *console) notice(format string, args ...any) {
	c.line("[" + fmt.Sprintf(format, args...) + "]")
}

// line writes a line of the session's own, which no limit holds back.
func (c *console) line(text string) {
	if c.midLine {
		c.write("\n")
	}
	c.write(text + "\n")
}

// finish shows what the limits held back until the cell's end.
func (c *console) finish() {
	if tail := lastLines(string(c.tail)); tail != "" {
		if left := c.printed - c.shown - int64(len(tail)); left > 0 {
			c.notice("%s left out", memory.Format(left))
		}
		c.write(tail)
	}
	if c.hiddenDisplay > 0 {
		c.notice("%s left out; --max-output raises the limit.", render.Count(c.hiddenDisplay, "more display"))
	}
	c.tail, c.hiddenDisplay = nil, 0
}

func lastLines(text string) string {
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	size := len(text)
	for len(lines) > tailLines || len(lines) > 1 && size > tailBytes {
		size, lines = size-len(lines[0]), lines[1:]
	}
	return strings.ToValidUTF8(text[len(text)-min(size, tailBytes):], "")
}

func (c *console) Display(view render.View) error {
	if c.exhausted() {
		c.hiddenDisplay++
		return nil
	}
	display, err := newDisplay(view)
	if err == nil {
		c.displayed += max(leastDisplayBytes, int64(len(display.Text)+len(display.HTML)+len(display.SVG)))
		c.show(display)
	}
	return err
}

func (c *console) exhausted() bool {
	return c.limit > 0 && c.displayed >= leastDisplayAllowance && c.displayed/displayBytesPerTextByte >= c.limit
}

func (c *console) show(display *Display) {
	if c.output.Display != nil {
		c.output.Display(*display)
	}
}

func (c *console) Live() func(render.View, bool) error {
	if c.exhausted() {
		c.hiddenDisplay++
		return func(render.View, bool) error { return nil }
	}
	c.displayed += leastDisplayBytes
	id, update := uuid.NewString(), false
	return func(view render.View, final bool) error {
		display, err := newDisplay(view)
		if err != nil {
			return err
		}
		display.ID, display.Update, display.Final = id, update, final
		update = true
		c.show(display)
		return nil
	}
}

func (c *console) Input(ctx context.Context, prompt string) (string, error) {
	if c.output.Input == nil {
		return "", errors.New("there is nobody to ask, because this front end does not accept input")
	}
	return c.output.Input(ctx, prompt)
}

// newDisplay renders a view. A lone chart becomes an image, and lone plain text has no other form.
func newDisplay(view render.View) (display *Display, err error) {
	display = &Display{Text: view.Text()}
	if len(view) == 1 {
		switch block := view[0].(type) {
		case render.Chart:
			display.SVG, err = block.SVG()
			return display, err
		case render.Code:
			return display, nil
		}
	}
	display.HTML, err = view.HTML()
	return display, err
}

func mimeOf(view render.View) (map[string]any, error) {
	display, err := newDisplay(view)
	return display.MIME(), err
}
