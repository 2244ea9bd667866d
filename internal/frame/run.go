package frame

// A run is one execution of a plan's steps.
type run struct {
	Env
	origin Origin              // as the source gave it
	others map[*Plan][]*Origin // of the other plans that each step has read, by its input
}

// stream runs a plan, a batch at a time.
func (r *run) stream(p *Plan, wanted []bool, emit sink) (err error) {
	if p.input != nil {
		return p.step(r, wanted, emit)
	}
	r.origin, err = p.source.Read(r.Env, wanted, emit)
	return err
}

// other runs a plan that a step reads besides its input.
func (r *run) other(input, p *Plan, wanted []bool, emit sink) error {
	branch := &run{Env: r.Env}
	err := branch.stream(p, wanted, emit)
	if r.others == nil {
		r.others = map[*Plan][]*Origin{}
	}
	origin := branch.originOf(p)
	if origin.verbs == nil && origin.condition == nil && origin.parent != nil { // the table itself
		origin = origin.parent
	}
	r.others[input] = append(r.others[input], origin)
	return err
}

// whole gathers all of a plan's rows.
func (r *run) whole(p *Plan, wanted []bool) (*Table, error) {
	rows := pile{columns: p.columns, wanted: wanted}
	if err := r.stream(p, wanted, rows.add); err != nil {
		return nil, err
	}
	return rows.table(r.Env)
}

// evaluate streams a plan into an evaluator. Expressions that look at other rows get all of them as one batch.
func (r *run) evaluate(p *Plan, needed []bool, b *binder, e *evaluator, use sink) error {
	next := func(batch *Table) error {
		e.use(batch)
		if err := e.addSpans(b.spans); err != nil {
			return err
		}
		return use(batch)
	}
	if len(b.spans) == 0 {
		return r.stream(p, needed, next)
	}
	t, err := r.whole(p, needed)
	if err != nil {
		return err
	}
	return next(t)
}

// emitRows hands on some of a batch's rows, which are listed in their order.
func (r *run) emitRows(batch *Table, wanted []bool, rows []int32, emit sink) (err error) {
	if len(rows) < batch.Rows {
		if batch, err = r.take(batch, wanted, rows); err != nil {
			return err
		}
	}
	return emit(batch)
}
