package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"aner-kernel/internal/report"
)

// JoinKinds are the values of a join's how.
var JoinKinds = []string{"inner", "left", "outer", "semi", "anti"}

// A join is bound to its two plans. It holds the right one's rows, and streams the left one's past them.
type join struct {
	left, right         *Plan
	how                 string
	leftKeys, rightKeys []int
	keys                []*Column // for the types in which they are matched
	carried             []int     // the right columns that follow the left ones
	columns             *Table
}

// Join pairs the rows whose keys are equal and not missing, in the left plan's order and then the right one's.
func (p *Plan) Join(other *Plan, on, rightOn []string, how string) (*Plan, error) {
	args := []string{"on: " + listText(on), "how: " + strconv.Quote(how)}
	if rightOn == nil {
		rightOn = on
	} else {
		args = append(args, "right_on: "+listText(rightOn))
	}
	j := &join{left: p, right: other, how: how}
	if err := j.bindKeys(on, rightOn); err != nil {
		return nil, err
	}
	if !j.onlyFilters() {
		j.carried = other.columns.except(j.rightKeys)
	}
	columns, taken := slices.Clone(p.columns.Columns), map[string]int{}
	for _, c := range slices.Concat(columns, other.columns.at(j.carried)) {
		taken[c.Name]++
	}
	for _, c := range other.columns.at(j.carried) {
		name := c.Name
		if taken[name] > 1 {
			for taken[name] > 0 {
				name += "_right"
			}
			taken[name]++
		}
		columns = append(columns, &Column{Name: name, Type: c.Type})
	}
	j.columns = &Table{Columns: columns}
	return p.then(verbText("join", args...), j.columns, j.run, other)
}

func (j *join) onlyFilters() bool { return j.how == "semi" || j.how == "anti" }

func (j *join) bindKeys(on, rightOn []string) (err error) {
	switch {
	case j.how == "right":
		return errors.New(`for a right join, exchange the tables and write how: "left"`)
	case !slices.Contains(JoinKinds, j.how):
		return fmt.Errorf("how must be one of %s, not %s", report.QuoteAll(JoinKinds), quote(j.how))
	case len(on) == 0:
		return errors.New("on must name the columns to match")
	case len(on) != len(rightOn):
		return fmt.Errorf("on and right_on must have as many names, but have %d and %d", len(on), len(rightOn))
	}
	if j.leftKeys, err = j.left.columns.positions(on); err != nil {
		return fmt.Errorf("in the left table, %w", err)
	}
	if j.rightKeys, err = j.right.columns.positions(rightOn); err != nil {
		return fmt.Errorf("in the right table, %w; right_on names its keys if they are called otherwise", err)
	}
	for i, left := range j.left.columns.at(j.leftKeys) {
		right := j.right.columns.Columns[j.rightKeys[i]]
		j.keys = append(j.keys, &Column{Name: left.Name, Type: commonType(left.Type, right.Type)})
		// An outer join puts right keys in the left column, so that must be able to hold them.
		if t := j.keys[i].Type; t == nil || j.how == "outer" && t != left.Type {
			return fmt.Errorf("the key %s holds %s values on the left, but %s holds %s values on the right; "+
				"cast one of them with derive", quote(left.Name), left.Type, quote(right.Name), right.Type)
		}
	}
	return nil
}

// A matcher is a join while it runs.
type matcher struct {
	*join
	*run
	wanted   []bool
	held     *Table // the right rows
	heldKeys []*Column
	numbers  numbering
	members  members
	matched  []bool // the right rows, for an outer join

	seen, unmatched, added int // rows of the left plan; of those; and of the result beyond them
}

func (j *join) run(r *run, wanted []bool, emit sink) error {
	m := &matcher{join: j, run: r, wanted: wanted, numbers: numbering{Env: r.Env}}
	if err := m.holdRight(); err != nil {
		return err
	}
	defer m.report()
	needed := j.left.needs(wanted, j.leftKeys...)
	if err := r.stream(j.left, needed, func(batch *Table) error { return m.match(batch, emit) }); err != nil {
		return err
	}
	if j.how != "outer" {
		return nil
	}
	return m.emitRest(emit)
}

func (m *matcher) holdRight() (err error) {
	needed := m.right.needs(nil, m.rightKeys...)
	for i, position := range m.carried {
		needed[position] = m.wanted[len(m.left.columns.Columns)+i]
	}
	rows := pile{columns: m.right.columns, wanted: needed}
	if err := m.other(m.left, m.right, needed, rows.add); err != nil {
		return err
	}
	if m.held, err = rows.table(m.Env); err != nil {
		return err
	}
	if m.heldKeys, err = m.keysOf(m.held, m.rightKeys, 0); err != nil {
		return err
	}
	groups, err := m.numbers.add(m.heldKeys, m.held.Rows)
	if err != nil {
		return err
	}
	if m.members, err = m.membersOf(groups, m.numbers.count); err == nil && m.how == "outer" {
		m.matched, err = allocate[bool](m.Env, m.held.Rows)
	}
	return err
}

// keysOf gives the keys of a batch that so many rows came before, in the types in which they are matched.
func (m *matcher) keysOf(batch *Table, positions []int, before int) (keys []*Column, err error) {
	e := &evaluator{Env: m.Env, seen: before}
	e.use(batch)
	keys = make([]*Column, len(positions))
	for i := 0; err == nil && i < len(keys); i++ {
		keys[i], err = e.widened(positions[i], m.keys[i])
	}
	return keys, err
}

func (m *matcher) match(batch *Table, emit sink) error {
	keys, err := m.keysOf(batch, m.leftKeys, m.seen)
	if err != nil {
		return err
	}
	m.seen += batch.Rows
	groups, err := m.numbers.find(keys, batch.Rows)
	if err != nil {
		return err
	}
	if m.onlyFilters() {
		return m.emitWhere(batch, m.wanted, emit, func(kept []bool) error {
			for row, group := range groups {
				kept[row] = (group != noRow) == (m.how == "semi")
			}
			return nil
		})
	}
	unmatched, added := m.countMatches(groups)
	total := batch.Rows + added
	if m.how == "inner" {
		total -= unmatched
	}
	sameLeft := total == batch.Rows && added == 0
	if err := m.reserve(total, sameLeft); err != nil {
		return err
	}
	m.unmatched, m.added = m.unmatched+unmatched, m.added+added
	left, rightRows := batch, groups // as they are if no key is repeated, since each row is then the group of its number
	if !sameLeft || m.numbers.count < m.held.Rows {
		var leftRows []int32
		if leftRows, rightRows, err = m.pairs(groups, total); err != nil {
			return err
		}
		if !sameLeft {
			if left, err = m.take(batch, m.wanted, leftRows); err != nil {
				return err
			}
		}
	}
	for i := 0; m.matched != nil && i < total; i++ {
		if row := rightRows[i]; row != noRow {
			m.matched[row] = true
		}
	}
	return m.emitPairs(left.Columns, rightRows, emit)
}

// countMatches gives the rows that match nothing, and the matches beyond each row's first.
func (m *matcher) countMatches(groups []int32) (unmatched, added int) {
	for _, group := range groups {
		unmatched += int(truthOf(group == noRow))
	}
	for i := 0; m.numbers.count < m.held.Rows && i < len(groups); i++ {
		if groups[i] != noRow {
			added += len(m.members.of(groups[i])) - 1
		}
	}
	return unmatched, added
}

// reserve refuses a result that would not fit, before any of it is made.
func (m *matcher) reserve(rows int, sameLeft bool) error {
	rowBytes := 8 // in two lists
	for i, c := range m.columns.Columns {
		if m.wanted[i] && (!sameLeft || i >= len(m.left.columns.Columns)) {
			rowBytes += c.Type.CellBytes()
		}
	}
	err := m.Budget.Reserve(min(rows, mostRows+1) * rowBytes)
	if err == nil {
		err = checkRows(rows)
	}
	if err == nil {
		return nil
	}
	atLeast, advice := "at least ", ""
	if _, isTable := m.left.source.(tableSource); isTable && m.left.input == nil && m.how != "outer" {
		atLeast = ""
	}
	if !sameLeft && m.numbers.count < m.held.Rows {
		advice = ", since keys repeat in the right table"
	}
	return fmt.Errorf("the result would have %s%s%s: %w", atLeast, report.Rows(rows), advice, err)
}

func (m *matcher) pairs(groups []int32, total int) (leftRows, rightRows []int32, err error) {
	both, err := allocate[int32](m.Env, 2*total)
	if err != nil {
		return nil, nil, err
	}
	leftRows, rightRows = both[:0:total], both[total:total]
	none := []int32{noRow}
	if m.how == "inner" {
		none = nil
	}
	err = m.inOrder(len(groups), func(start, end int) error {
		for row := start; row < end; row++ {
			matches := none
			if groups[row] != noRow {
				matches = m.members.of(groups[row])
			}
			for _, match := range matches {
				leftRows, rightRows = append(leftRows, int32(row)), append(rightRows, match)
			}
		}
		return nil
	})
	return leftRows, rightRows, err
}

// emitPairs hands on left columns beside the listed right rows.
func (m *matcher) emitPairs(left []*Column, rightRows []int32, emit sink) error {
	result := &Table{Columns: slices.Concat(left, make([]*Column, len(m.carried))), Rows: len(rightRows)}
	gaps := m.how != "inner" && slices.Contains(rightRows, noRow)
	for i, position := range m.carried {
		if i += len(left); m.wanted[i] {
			c, err := m.takeCells(m.held.Columns[position], rightRows, gaps)
			if err != nil {
				return err
			}
			result.Columns[i] = c.named(m.columns.Columns[i].Name)
		}
	}
	return emit(result)
}

// emitRest hands on the right rows that matched nothing, with their keys in the left columns.
func (m *matcher) emitRest(emit sink) error {
	for row, matched := range m.matched {
		m.matched[row] = !matched
	}
	rows, err := m.rowsWhere(m.matched)
	if err != nil {
		return err
	}
	none, err := allocate[int32](m.Env, len(rows))
	if err != nil {
		return err
	}
	fill(none, noRow)
	left := make([]*Column, len(m.left.columns.Columns))
	for i, c := range m.left.columns.Columns {
		source, listed := &Column{Type: c.Type}, none
		if key := slices.Index(m.leftKeys, i); key >= 0 {
			source, listed = m.heldKeys[key], rows
		}
		if m.wanted[i] {
			if left[i], err = m.takeCells(source, listed, true); err != nil {
				return err
			}
			left[i].Name = c.Name
		}
	}
	return m.emitPairs(left, rows, emit)
}

func (m *matcher) report() {
	names := (&Table{Columns: m.left.columns.at(m.leftKeys)}).Names()
	tell := func(code report.Code, rows int, message string) {
		if keys := report.QuoteAll(names); rows > 0 {
			m.warn(report.Warning{
				Code: code, Level: report.LevelWarning, Values: rows, Names: names, Subject: keys,
				Message: fmt.Sprintf(message, keys, report.Rows(rows), m.seen),
			})
		}
	}
	if m.how == "inner" {
		tell(report.JoinUnmatched, m.unmatched, `The join on %s dropped %s of the left table's %d, which match nothing. `+
			`how: "left" keeps them, and how: "anti" shows them.`)
	}
	tell(report.JoinMultiplied, m.added, "The join on %s added %s to the left table's %d, since keys repeat in the "+
		"right table. unique keeps one row for each key.")
}
