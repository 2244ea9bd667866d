package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"aner-kernel/internal/frame"
	"aner-kernel/internal/report"
)

// guess reports something that the reader altered or left out without being told to. The message shows one example,
// and ends with the argument that overrules the guess.
func (f *File) guess(level report.Level, count int, columns []string, format string, args ...any) {
	if f.options.Warn == nil {
		return
	}
	message := f.source.path + ": " + fmt.Sprintf(format, args...) + "."
	f.options.Warn(report.Warning{
		Kind: report.Data, Code: report.FileGuess, Level: level,
		Message: message, Values: count, Names: columns, Subject: message,
	})
}

// warningIf gives the level of a guess: a warning if the other reading is plausible.
func warningIf(plausible bool) report.Level {
	if plausible {
		return report.LevelWarning
	}
	return report.LevelNote
}

// An oddity is a sort of cell whose value is not simply what is written.
type oddity int

const (
	formatted    oddity = iota // $1,200 or 12%
	negated                    // 50- or (50)
	padded                     // 007 or +49
	exponentCode               // 3E10
	rounded                    // more than a Float64 holds
	doubtfulWord               // None or ?, taken for missing
	decimalComma               // 1,5 where a comma may well mean something else
	trimmed                    // a text with spaces around it
	normalized                 // a text with a no-break space or a loose accent
	notMissing                 // a text that is one of the missing_values
	oddities
)

// A finding is one oddity in all of a file's columns.
type finding struct {
	first   *columnReader
	example witness
	count   int
	columns []string
}

func (x *finding) add(r *columnReader, w witness) {
	if w.count == 0 {
		return
	}
	if x.first == nil {
		x.first, x.example = r, w
	}
	x.count, x.columns = x.count+w.count, append(x.columns, r.column.Name)
}

// reportCells tells of each oddity once, however many columns have it.
func (f *File) reportCells(readers []*columnReader, file *evidence) {
	var found [oddities]finding
	for _, r := range readers {
		for sort := range oddities {
			found[sort].add(r, f.witnessOf(r, sort, file))
		}
	}
	for sort, x := range found {
		if x.first == nil {
			continue
		}
		level, what, fix := f.explain(oddity(sort), x, file)
		where := "in the column " + report.Quote(x.columns[0])
		if len(x.columns) > 1 {
			where = fmt.Sprintf("in %d columns (%s)", len(x.columns), report.QuoteAll(x.columns))
		}
		f.guess(level, x.count, x.columns, "%s, %s; %s", where, what, fix)
	}
}

// witnessOf gives the cells of a column that have an oddity, if reading them so was a guess.
func (f *File) witnessOf(r *columnReader, sort oddity, file *evidence) (w witness) {
	if r.odd != nil {
		w = r.odd[sort]
	}
	isText := r.column.Type == frame.String
	switch {
	case sort == trimmed && isText && f.passed.trimmed != nil:
		return f.passed.trimmed[r.position]
	case sort == decimalComma && !isText && f.doubtsCommas(file):
		if r.commas.count == 0 && r.mark == ',' && strings.Contains(r.ambiguous.text, ",") {
			return r.ambiguous
		}
		if strings.Contains(r.commas.text, ",") { // 1.234.567 has only lost its marks
			return r.commas
		}
		return witness{}
	case sort == exponentCode && w.count < r.present, sort == rounded && r.column.Type != frame.Float64,
		(sort == exponentCode || sort == padded) && r.wanted == frame.Float64:
		return witness{}
	}
	return w
}

// doubtsCommas is true if decimal commas are a guess. Between semicolons they are the custom, and between tabs common.
func (f *File) doubtsCommas(file *evidence) bool {
	return f.options.Decimal == "" && f.separator != ';' &&
		(f.separator == ',' || f.separator == noSeparator || file.onlyChoices() || f.keptPoint != nil)
}

// explain says what was done to the cells of a finding, and how to have them read otherwise.
func (f *File) explain(sort oddity, x finding, file *evidence) (level report.Level, what, fix string) {
	const verbatim = "pass verbatim: true to keep text as it is written"
	asText := fmt.Sprintf("pass text: List(%s) to keep the cells as they are written", report.QuoteAll(x.columns))
	if len(x.columns) > report.MostQuoted {
		asText = "pass text: with a List of those columns, which the report's JSON has as names, to keep the cells"
	}
	if x.first.wanted == frame.Float64 {
		asText = "the model takes numbers there, so correct the cells if that is wrong"
	}
	var n number
	if cell := []byte(x.example.text); !n.parse(cell, x.first.mark) {
		n.parse(cell, otherMark(x.first.mark))
	}
	reading := fmt.Sprintf("%s was read as %s", x.example, frame.FormatNumber(n.value))
	switch sort {
	case formatted:
		if n.ambiguous && f.options.Decimal == "" {
			others := ""
			if file.only(x.first.mark).count > 0 {
				others = ", with text: for each column that it does not suit"
			}
			asText = fmt.Sprintf(`pass decimal: "%c" if that is the decimal mark%s; else %s`,
				otherMark(x.first.mark), others, asText)
		}
		return warningIf(n.ambiguous && file.onlyChoices()), "marks were removed from numbers: " + reading, asText
	case negated:
		return report.LevelWarning, "a last minus or brackets were taken for a sign: " + reading, asText
	case padded:
		return report.LevelNote, "leading zeros or plus signs were dropped: " + reading, asText
	case exponentCode:
		return report.LevelWarning, "every cell may be a code, but " + reading, asText
	case rounded:
		return report.LevelWarning, "numbers were rounded to fit a Float64: " + reading, asText
	case doubtfulWord:
		return report.LevelNote, fmt.Sprintf("%s was taken for a missing number", x.example), asText
	case decimalComma:
		what = "the decimal mark was taken to be the comma: " + reading
		if r := f.keptPoint; r != nil {
			what += fmt.Sprintf(", although %s, in %s, keeps its decimal point", r.ambiguous, report.Quote(r.column.Name))
		}
		return warningIf(file.onlyChoices() || f.keptPoint != nil), what,
			`pass decimal: "," if it is so in the whole file; else ` + asText
	case trimmed:
		return report.LevelNote, fmt.Sprintf("spaces around text were removed, as from %s", x.example), verbatim
	case normalized:
		return report.LevelNote,
			fmt.Sprintf("no-break spaces were made plain or accents composed, as in %s", x.example), verbatim
	}
	return report.LevelNote, fmt.Sprintf("%s stays text, since missing_values is for columns of numbers", x.example),
		fmt.Sprintf("pass missing_text: List(%s) if it means no value", report.Quote(x.example.text))
}

func (r *columnReader) see(sort oddity, cell []byte, line int) {
	if r.odd == nil {
		r.odd = new([oddities]witness)
	}
	r.odd[sort].see(cell, line)
}

// noteOddities looks at a number that is more than digits and a decimal mark.
func (r *columnReader) noteOddities(n *number, decimal byte, cell []byte, line int) {
	switch {
	case n.negated && n.unit == 0:
		r.see(negated, cell, line)
	case n.formatted && r.decimalGiven && n.unit == 0 && len(bytes.Trim(cell, "-0123456789.,")) == 0:
		// The marks set thousands apart, since the caller gave the other as the decimal mark.
	case n.formatted:
		r.see(formatted, cell, line)
	case n.exponent && isDigit(cell[0]) && string(bytes.Trim(cell, "0123456789")) == "E":
		r.see(exponentCode, cell, line)
	case n.padded || n.whole && cell[0] == '+':
		r.see(padded, cell, line)
	}
	if n.whole && n.digits > 15 {
		if plain, _, _ := unformat(cell, decimal); !bytes.HasSuffix(plain, []byte(frame.FormatNumber(n.value))) {
			r.see(rounded, cell, line)
		}
	} else if n.exponent && n.value == 0 {
		if bytes.ContainsAny(cell[:max(0, bytes.IndexAny(cell, "eE"))], "123456789") {
			r.see(rounded, cell, line)
		}
	}
}

// reportRows tells of the lines below the header that did not become rows.
func (f *File) reportRows() {
	if w := f.passed.empty; w.count > 0 {
		f.guess(report.LevelNote, w.count, nil, "rows with no value were left out (%d), such as %s; "+
			"pass keep_empty_rows: true to keep them", w.count, w)
	}
	if w := f.passed.notRows; w.count > 0 {
		f.guess(report.LevelNote, w.count, nil, "lines that repeat the header or close a code block were left out (%d), "+
			"such as %s; pass verbatim: true to read them as rows", w.count, w)
	}
}

// reportHeader tells of the lines above the header, and of a header that may be a row.
func (f *File) reportHeader(s sample, header int) {
	line := s.rows[header].line
	var skipped witness
	for _, row := range slices.Concat(s.rows[:header], s.empty) {
		if row.line < line {
			skipped.see([]byte(s.text(row)), row.line)
		}
	}
	for _, row := range s.broken {
		if row.line < line {
			skipped.see([]byte(row.text), row.line)
		}
	}
	if skipped.count > 0 {
		fix, rival := "header_line: with another line's number", s.rivalAbove(header)
		if rival >= 0 {
			row := s.rows[rival]
			if skipped.line, skipped.text = row.line, s.text(row); len(row.cells) >= usedWidth(s.rows[header].cells) {
				fix = fmt.Sprintf("header_line: %d if the names are there", row.line)
			}
		}
		mayBeOneColumn := f.options.Separator == "" && s.mayBeOneColumn(header)
		if mayBeOneColumn {
			fix = `separator: "," if the file has one column, which that line names`
		}
		f.guess(warningIf(rival >= 0 || mayBeOneColumn), skipped.count, nil, "line %d was taken for the header, and the lines above it "+
			"were left out (%d), such as %s; pass %s, or header_line: %[1]d to confirm the guess",
			line, skipped.count, skipped, fix)
	}
	if s.resemblesRows(header) {
		f.guess(report.LevelWarning, 0, nil, "line %d, %s, was taken for the header, but it is much like the rows below; "+
			"pass names: List(…) if it is one of them, or header_line: %[1]d to confirm the guess",
			line, report.Quote(s.text(s.rows[header])))
	}
}
