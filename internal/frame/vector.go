package frame

import (
	"errors"
	"sync"
)

// blockRows cells are computed at a time, so that the vectors of an expression stay in the cache.
const blockRows = 1024

// A vector is a block of a column while an expression is computed.
type vector struct {
	Column // its Missing is nil, or has every row
	rows   int
	// faults is nil, or has what went wrong in each row. A fault counts only if its cell reaches the result, so that
	// when and && can guard a division or a cast.
	faults []error

	env     *Env
	unspent int   // bytes of text that are made but not reserved
	failed  error // the whole evaluation ends: an interrupt, or the memory limit
	room    *vectorRoom
}

// mostArguments is how many a kernel takes.
const mostArguments = 3

// A vectorRoom has all that a vector needs, so that computing a block makes no garbage.
type vectorRoom struct {
	cells    Column // the next three
	texts    [blockRows]string
	integers [blockRows]int64
	numbers  [blockRows]float64
	missing  [blockRows]bool
	in       [mostArguments]*vector // for its kernel
}

var vectors = sync.Pool{New: func() any {
	room := new(vectorRoom)
	room.cells = Column{Texts: room.texts[:], Integers: room.integers[:], Numbers: room.numbers[:]}
	return &vector{room: room}
}}

// newVector leaves stale values in the cells.
func newVector(env *Env, t *Type, rows int) *vector {
	v := vectors.Get().(*vector)
	*v = vector{Column: Column{Type: t}, rows: rows, env: env, room: v.room}
	t.storage.view(&v.Column, &v.room.cells, 0, rows)
	return v
}

func (v *vector) release() {
	v.Column, v.env = Column{}, nil
	vectors.Put(v)
}

// flags gives Missing, which it makes if there is none.
func (v *vector) flags() []bool {
	if v.Missing == nil {
		v.Missing = v.room.missing[:v.rows]
		clear(v.Missing)
	}
	return v.Missing
}

// fail makes a cell missing because of a fault, unless it is missing already.
func (v *vector) fail(row int, fault error) {
	if !v.IsMissing(row) {
		v.flags()[row] = true
		v.note(row, fault)
	}
}

// note records a fault or a remark. A row keeps its first fault, and else its first remark.
func (v *vector) note(row int, fault error) {
	if fault == nil {
		return
	}
	if v.faults == nil {
		v.faults = make([]error, v.rows)
	}
	if v.faults[row] == nil || isRemark(v.faults[row]) && !isRemark(fault) {
		v.faults[row] = fault
	}
}

// inherit notes the faults of an argument in the rows where it matters, or in all if matters is nil.
func (v *vector) inherit(arg *vector, matters func(row int) bool) {
	for row, fault := range arg.faults {
		if fault != nil && (matters == nil || matters(row)) {
			v.note(row, fault)
		}
	}
}

// spend accounts for bytes of text that a kernel is about to make or to search, and reports whether it may go on.
func (v *vector) spend(bytes int) bool {
	const step = 32 << 10
	if v.unspent += bytes; v.unspent >= step && v.failed == nil {
		v.settle()
	}
	return v.failed == nil
}

func (v *vector) settle() {
	if v.failed = v.env.Context.Err(); v.failed == nil && v.unspent > 0 {
		v.failed, v.unspent = v.env.Budget.Reserve(v.unspent), 0
	}
}

// A remark is a fault that goes in the report, with a count, and lets the work go on.
type remark int

const (
	notANumber remark = iota
	zoneToUTC
	remarkKinds
)

func (remark) Error() string { return "a remark" }

func isRemark(fault error) bool {
	_, is := errors.AsType[remark](fault)
	return is
}
