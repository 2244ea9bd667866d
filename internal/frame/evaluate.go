package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"aner-kernel/internal/report"
)

// An evaluator computes nodes on the batches of one step, a block at a time on all threads.
type evaluator struct {
	Env
	batch   *Table
	columns []*Column // the batch's, and then the spans'
	seen    int       // rows of earlier batches
	remarks [remarkKinds]atomic.Int64
}

// use moves on to the next batch.
func (e *evaluator) use(batch *Table) {
	if e.batch != nil {
		e.seen += e.batch.Rows
	}
	e.batch, e.columns = batch, slices.Clip(batch.Columns)
}

// column computes a node for the whole batch. A column that is there already is not copied.
func (e *evaluator) column(n *node) (*Column, error) {
	if n.kernel == nil && n.cells == nil {
		return e.columns[n.column], nil
	}
	rows := e.batch.Rows
	c, err := e.newColumn(n.t, rows)
	if err != nil {
		return nil, err
	}
	missing, err := allocate[bool](e.Env, rows)
	if err != nil {
		return nil, err
	}
	err = e.eachBlock(n, func(start int, v *vector) {
		n.t.storage.copyTo(c, start, &v.Column)
		copy(missing[start:], v.Missing)
	})
	c.SetMissing(missing)
	return c, err
}

// eachBlock hands use the node's cells, in no order. The error is that of the first row at fault.
func (e *evaluator) eachBlock(n *node, use func(start int, v *vector)) error {
	return e.Blocks(e.batch.Rows, rowsPerTask, func(from, to int) error {
		for start := from; start < to; start += blockRows {
			v := e.block(n, start, min(blockRows, to-start))
			if err := cmp.Or(v.failed, e.tally(n, start, v)); err != nil {
				return err
			}
			use(start, v)
			v.release()
		}
		return nil
	})
}

func (e *evaluator) tally(n *node, start int, v *vector) error {
	var counts [remarkKinds]int64
	for row, fault := range v.faults {
		if fault == nil {
			continue
		}
		kind, is := errors.AsType[remark](fault)
		if !is {
			return &cellError{e.batch.locate(start+row, e.seen), n.expr, fault}
		}
		counts[kind]++
	}
	for kind, count := range counts {
		if count > 0 {
			e.remarks[kind].Add(count)
		}
	}
	return nil
}

// A cellError is a fault in one row.
type cellError struct {
	where string
	expr  *Expr
	cause error
}

func (e *cellError) Error() string {
	return fmt.Sprintf("%s, in %s: %v", e.where, e.expr.brief(), e.cause)
}

func (e *evaluator) block(n *node, start, rows int) *vector {
	if n.kernel == nil {
		return e.leaf(n, start, rows)
	}
	// The largest argument goes first, so that few vectors wait at once however deep the expression is.
	var args [mostArguments]*vector
	largest := 0
	for i, arg := range n.args {
		if arg.expr.operations > n.args[largest].expr.operations {
			largest = i
		}
	}
	for i := range n.args {
		i = (i + largest) % len(n.args)
		if args[i] = e.block(n.args[i], start, rows); args[i].failed != nil {
			return args[i]
		}
	}
	out := newVector(&e.Env, n.t, rows)
	in := append(out.room.in[:0], args[:len(n.args)]...)
	for _, arg := range in {
		if !n.ownMissing && arg.Missing != nil {
			flags := out.flags()
			for row, missing := range arg.Missing {
				flags[row] = flags[row] || missing
			}
		}
		if !n.ownMissing {
			out.inherit(arg, nil)
		}
	}
	if n.kernel(out, in); out.failed == nil {
		out.settle()
	}
	n.t.storage.zeroMissing(&out.Column)
	for _, arg := range in {
		arg.release()
	}
	clear(in)
	return out
}

func (e *evaluator) leaf(n *node, start, rows int) *vector {
	v := newVector(&e.Env, n.t, rows)
	if n.cells != nil {
		if n.t.storage.repeat(&v.Column, n.cells); n.cells.IsMissing(0) {
			fill(v.flags(), true)
		}
		return v
	}
	c := e.columns[n.column]
	n.t.storage.view(&v.Column, c, start, start+rows)
	if flags := c.flagsOf(start, start+rows); slices.Contains(flags, true) {
		copy(v.flags(), flags)
	}
	return v
}

// report tells of the remarks, once the step has ended. The subject is the expression or the column concerned.
func (e *evaluator) report(subject string, names ...string) {
	for kind, w := range [remarkKinds]report.Warning{
		notANumber: {Code: report.NotANumber, Level: report.LevelWarning,
			Message: "%s divides by zero or has no finite value in %s. Such a result counts as missing."},
		zoneToUTC: {Code: report.ZoneToUTC, Level: report.LevelNote,
			Message: "%s has a time zone in %s, and those times were turned to UTC."},
	} {
		if w.Values = int(e.remarks[kind].Swap(0)); w.Values > 0 {
			w.Message, w.Subject, w.Names = fmt.Sprintf(w.Message, subject, report.Rows(w.Values)), subject, names
			e.warn(w)
		}
	}
}
