// Package script takes a notebook's cell apart into its code and its commands, as the kernel and the language server
// both must.
package script

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"aner-kernel/internal/lang"
)

// Commands lists the % commands.
var Commands = []lang.Completion{
	{Text: "%mode", Detail: "Shows the mode, or sets it: %mode dev, %mode prod."},
	{Text: "%reset", Detail: "Clears the bindings and the profile."},
	{Text: "%who", Detail: "Lists the bindings with their type, shape, dtype, device and bytes."},
	{Text: "%%profile", Detail: "Lists the time that each tensor operation of the cell took."},
	{Text: "%%time", Detail: "Shows the time that the cell took."},
}

// A Command is a line that speaks to the session instead of being Aner: a % command, or "expression?".
type Command struct {
	Name     string // with its percent signs, or "?"
	Argument string
	Site     *lang.Site
}

// A Script is a cell taken apart: its code, and the commands before and after it.
type Script struct {
	Code          *lang.Source
	Before, After []Command
}

// parseCommand reads a line that has the form of a command, known or not.
func parseCommand(line string) (c Command, ok bool) {
	if topic, ok := lang.Question(line); ok {
		return Command{Name: "?", Argument: topic}, true
	}
	line, _, _ = strings.Cut(line, "//")
	line = strings.TrimSpace(line)
	if name := strings.Trim(line, "? "); name != line && (name == "" || isDottedName(strings.TrimLeft(name, "%"))) {
		return Command{Name: "?", Argument: name}, true
	}
	if !strings.HasPrefix(line, "%") {
		return Command{}, false
	}
	words := strings.Fields(line)
	return Command{Name: words[0], Argument: strings.Join(words[1:], " ")}, isDottedName(strings.TrimLeft(words[0], "%"))
}

func isDottedName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// IsBlank reports whether a line has no code.
func IsBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || strings.HasPrefix(line, "//")
}

// Split finds the commands at both ends of a cell, and blanks them so that the code keeps its positions. A file has
// none.
func Split(whole *lang.Source) Script {
	if whole.Name != "" || !strings.ContainsAny(whole.Text, "%?") {
		return Script{Code: whole}
	}
	var s Script
	start, end := 0, len(whole.Text)
	for line := range strings.Lines(whole.Text) {
		if !take(&s.Before, whole, start, line) {
			break
		}
		start += len(line)
	}
	for end > start {
		from := strings.LastIndexByte(whole.Text[:end-1], '\n') + 1
		if !take(&s.After, whole, from, whole.Text[from:end]) {
			break
		}
		end = from
	}
	slices.Reverse(s.After)
	code := blanked(whole.Text[:start]) + whole.Text[start:]
	if len(s.After) > 0 && lang.Parses(code) {
		s.After = nil // the last line is the end of an expression with a remainder in it
	} else if len(s.After) > 0 {
		code = code[:len(code)-len(whole.Text[end:])]
	}
	s.Code = &lang.Source{Cell: whole.Cell, Text: code, Written: whole.Text}
	return s
}

// blanked turns each byte of a text into a space, but for the ends of lines.
func blanked(text string) string {
	spaces := []byte(text)
	for i, b := range spaces {
		if b != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

// take adds a line that starts at an offset to commands if it is one. It reports false for a line of code.
func take(commands *[]Command, source *lang.Source, offset int, line string) bool {
	c, ok := parseCommand(line)
	if ok {
		c.Site = &lang.Site{Source: source}
		c.Site.Start = offset + len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
		c.Site.End = c.Site.Start + len(strings.TrimSpace(line))
		*commands = append(*commands, c)
	}
	return ok || IsBlank(line)
}

// Has reports whether a command comes before the code.
func (s Script) Has(name string) bool {
	return slices.ContainsFunc(s.Before, func(c Command) bool { return c.Name == name })
}

// Mistakes checks the commands.
func (s Script) Mistakes() []*lang.Error {
	var errs []*lang.Error
	for i, c := range slices.Concat(s.Before, s.After) {
		if err := c.check(i < len(s.Before)); err != nil {
			errs = append(errs, &lang.Error{Kind: lang.SyntaxError, Message: err.Error(), Site: c.Site})
		}
	}
	return errs
}

func (c Command) check(beforeCode bool) error {
	switch {
	case c.Name == "?":
		return nil
	case c.Name == "%mode":
		_, err := ParseMode(c.Argument)
		return err
	case !slices.ContainsFunc(Commands, func(known lang.Completion) bool { return known.Text == c.Name }):
		const known = "%who, %reset, %mode, %%time and %%profile"
		return fmt.Errorf("there is no command %s; the commands are %s", c.Name, known)
	case c.Name == "%reset" && c.Argument == "-f":
		return nil // IPython's way of saying "do not ask", and this one never does
	case c.Argument != "":
		return fmt.Errorf("%s takes no argument, but was given %q", c.Name, c.Argument)
	case strings.HasPrefix(c.Name, "%%") && !beforeCode:
		return fmt.Errorf("%s measures a whole cell, so it must come first", c.Name)
	}
	return nil
}

// ExplainMisplaced rewords a syntax error that is really a command where none can be.
func ExplainMisplaced(err *lang.Error) {
	if err.Kind != lang.SyntaxError || err.Site == nil {
		return
	}
	if _, ok := parseCommand(err.Site.LineText()); !ok {
		return
	}
	if err.Site.Source.Name != "" {
		err.Message = "% commands and name? work in a notebook and at the prompt, but not in a file"
	} else {
		err.Message = "a % command or name? goes before or after a cell's code, not inside it"
	}
}

// ParseMode reads the name of a mode.
func ParseMode(name string) (dev bool, err error) {
	switch strings.ToLower(name) {
	case "dev":
		return true, nil
	case "prod", "":
		return false, nil
	}
	return false, fmt.Errorf("the mode must be \"dev\" or \"prod\", not %q", name)
}
