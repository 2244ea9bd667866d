package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mostSteps bounds a plan's work and its depth, which a loop that joins a plan to itself would double each time.
const mostSteps = 10_000

// A Plan is a source and the verbs to apply to its rows. It never changes, and reads nothing until it is collected.
//
// Each verb is a step. When a plan runs, its last step asks the one before for the columns that it needs, and so on
// back to the source. Batches of rows then flow the other way. A table is a source of one batch, so the verbs of a table
// are those of its plan, collected at once.
type Plan struct {
	source  Source
	columns *Table // for their names and types
	steps   int    // with those of the plans that it joins

	input *Plan // nil if there is only the source
	text  string
	step  step

	condition *Expr // of a filter
	// leading, if not nil, gives a step that may drop all but so many of its first rows.
	leading func(rows int) step
}

// A step hands emit its batches, in which the columns that are not wanted may be nil.
type step func(r *run, wanted []bool, emit sink) error

// A sink takes a batch, and may keep it.
type sink = func(batch *Table) error

// Scan gives a plan for all of a source's rows.
func Scan(source Source) *Plan { return &Plan{source: source, columns: source.Schema().Empty()} }

// Plan gives a plan for all of the table's rows.
func (t *Table) Plan() *Plan { return &Plan{source: tableSource{table: t}, columns: t} }

// Path is that of the file that the plan reads, or "".
func (p *Plan) Path() string { return p.source.Path() }

// Schema gives the columns of the plan's rows. After any verb but a filter, each may have missing cells.
func (p *Plan) Schema() Schema {
	if p.onlyFilters() {
		return p.source.Schema()
	}
	schema := make(Schema, len(p.columns.Columns))
	for i, c := range p.columns.Columns {
		schema[i] = Field{c.Name, c.Type, true}
	}
	return schema
}

func (p *Plan) onlyFilters() bool {
	return p.input == nil || p.input.input == nil && p.condition != nil
}

// Check refuses a name that is not a column's.
func (p *Plan) Check(names []string) error {
	_, err := p.columns.positions(names)
	return err
}

// Steps gives the verbs as a program would write them, from the first.
func (p *Plan) Steps() (steps []string) {
	for _, s := range p.verbs() {
		steps = append(steps, s.describe())
	}
	return steps
}

// StepBytes is about what the plan holds that the one before its last verb did not.
func (p *Plan) StepBytes() int { return len(p.text) + len(p.columns.Columns)*ColumnBytes/4 }

// verbs lists the steps that a program asked for, from the first. A verb's other steps have no text.
func (p *Plan) verbs() (verbs []*Plan) {
	for ; p.input != nil; p = p.input {
		if p.text != "" {
			verbs = append(verbs, p)
		}
	}
	slices.Reverse(verbs)
	return verbs
}

func (p *Plan) describe() string {
	if p.condition != nil { // is written only now, since a loop of filters would otherwise take the square of their number
		return verbText(p.text, p.condition.String())
	}
	return p.text
}

// then adds a step that gives the columns, and also reads the other plans.
func (p *Plan) then(text string, columns *Table, s step, others ...*Plan) (*Plan, error) {
	next := &Plan{source: p.source, columns: columns, steps: p.steps + 1, input: p, text: text, step: s}
	for _, other := range others {
		next.steps += other.steps
	}
	if next.steps > mostSteps {
		return nil, fmt.Errorf("a plan may have at most %d steps; collect it before adding more", mostSteps)
	}
	return next, nil
}

func verbText(verb string, args ...string) string { return verb + "(" + strings.Join(args, ", ") + ")" }

func quoted(names ...string) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = strconv.Quote(name)
	}
	return texts
}

func listText(names []string) string { return verbText("List", quoted(names...)...) }

// heading checks the columns that a verb would give.
func heading(columns []*Column, advice string) (*Table, error) {
	if len(columns) == 0 {
		return nil, errors.New("the result would have no columns")
	}
	taken := make(map[string]bool, len(columns))
	for _, c := range columns {
		if c.Name == "" {
			return nil, errNoName
		}
		if taken[c.Name] {
			return nil, fmt.Errorf("the result would have two columns called %s%s", quote(c.Name), advice)
		}
		taken[c.Name] = true
	}
	return &Table{Columns: columns}, nil
}

var errNoName = errors.New("a column needs a name")

// all flags every column.
func (p *Plan) all() []bool { return slices.Repeat([]bool{true}, len(p.columns.Columns)) }

// needs flags the columns that are wanted or read. Wanted may be for a longer or a shorter row.
func (p *Plan) needs(wanted []bool, reads ...int) []bool {
	needed := make([]bool, len(p.columns.Columns))
	copy(needed, wanted)
	for _, i := range reads {
		needed[i] = true
	}
	return needed
}
