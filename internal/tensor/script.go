package tensor

import (
	"slices"

	"aner-kernel/internal/backend"
)

// An openPlan serves every recording of one structure. Each of its operands remembers which recorded operand it came
// from, and takes that one's number or offset from a script.
type openPlan struct {
	*plan
	key       []int
	constants []constantUse
	replay    *replay // of the latest call, if that can be replayed
}

type constantUse struct {
	operand *backend.Operand
	number  int
}

// A script is what a recording has besides its structure and its tensors.
type script struct {
	numbers  []numbers         // each operand's
	origins  []origin          // each kernel's
	launches []*backend.Launch // likewise
}

type numbers struct {
	value  float64
	offset int // which is the value of a backend.Integer
}

// A place is where one of a plan's slots lies in a run.
type place struct {
	block *storage
	shift int // from where the script has it
}

// script also leaves each operand's place among the numbers in its Value, where the rewrites carry it along.
func (r *recording) script() script {
	s := script{
		numbers: make([]numbers, 0, cap(r.operandSlab.taken)),
		origins: make([]origin, len(r.instructions)), launches: make([]*backend.Launch, len(r.instructions)),
	}
	for listed, i := range r.instructions {
		s.origins[listed], s.launches[listed] = i.from, i.Launch
		for o := range i.operands {
			s.numbers = append(s.numbers, numbers{o.Value, o.Offset})
			o.Value = float64(len(s.numbers) - 1)
		}
	}
	return s
}

// structure appends all that a plan depends on.
func (r *recording) structure(key []int) []int {
	key = append(key, len(r.values))
	for _, v := range r.values {
		key = append(key, int(v.role), int(v.dtype), v.shape.Count())
	}
	for _, i := range r.instructions {
		key = append(key, int(i.Code), len(i.In), len(i.Out), len(i.Batch), len(i.Attributes))
		key = append(append(key, i.Batch...), i.Attributes...)
		for position := range i.outArguments {
			key = append(key, position)
		}
		for o := range i.operands {
			number := -1
			if v := valueOf(o); v != nil {
				number = v.number
			}
			key = append(key, number, int(o.DType), o.Rows, o.Cols, o.RowStride, o.ColStride, len(o.BatchStrides))
			key = append(key, o.BatchStrides...)
		}
	}
	return key
}

// planFor finds or makes the plan of a recording, whose slots are the externals.
func (cp *Compiler) planFor(r *recording, s script, externals []*value) (p *openPlan, isNew bool) {
	cp.key = r.structure(cp.key[:0])
	at := slices.IndexFunc(cp.plans, func(p *openPlan) bool { return slices.Equal(p.key, cp.key) })
	if isNew = at < 0; isNew {
		at, cp.plans = len(cp.plans), append(cp.plans, r.openPlan(s, externals))
		cp.plans[at].key = slices.Clone(cp.key)
	}
	return cp.use(at), isNew
}

// trim drops the plans that were used longest ago, until the rest are within the limits.
func (cp *Compiler) trim() {
	kept, bytes := 1, 0
	for ; kept < min(len(cp.plans), maxPlans); kept++ {
		p := cp.plans[kept]
		if bytes += len(p.instructions) * instructionBytes; p.replay != nil {
			bytes += p.replay.held
		}
		if bytes > maxKeptBytes {
			break
		}
	}
	for _, p := range cp.plans[kept:] {
		p.replay.release()
	}
	cp.plans = slices.Delete(cp.plans, kept, len(cp.plans))
}

// use moves a plan to the front.
func (cp *Compiler) use(at int) *openPlan {
	p := cp.plans[at]
	copy(cp.plans[1:], cp.plans[:at])
	cp.plans[0] = p
	return p
}

func (r *recording) openPlan(s script, externals []*value) *openPlan {
	for _, v := range r.values {
		v.kept = true
	}
	for _, i := range r.instructions {
		for o := range i.In {
			if v := valueOf(&i.In[o]); v != nil {
				v.kept = false
			}
		}
	}
	r.rewrite(fuseEpilogue, poolBeforeRelu, joinCrossEntropies())
	p := &openPlan{plan: r.plan("", len(externals), externals)}
	for _, slot := range append(slices.Clip(p.arguments), p.temporaries) {
		for i, u := range slot.uses {
			slot.uses[i].offset -= s.numbers[int(u.operand.Value)].offset
		}
	}
	for _, i := range p.instructions {
		for o := range i.operands {
			if o.Present() && o.Buffer == nil {
				p.constants = append(p.constants, constantUse{o, int(o.Value)})
			}
		}
	}
	p.leave()
	return p
}

func (p *openPlan) run(on *stream, s script, places []place) error {
	defer p.leave()
	point := func(slot *slot, at place) {
		for _, u := range slot.uses {
			recorded := s.numbers[int(u.operand.Value)].offset
			u.operand.Buffer, u.operand.Offset = at.block.buffer, at.shift+u.offset+recorded
		}
	}
	if p.bytes > 0 {
		arena, err := on.alloc(p.bytes)
		if err != nil {
			return err
		}
		defer arena.release()
		point(&p.temporaries, place{block: arena})
	}
	for i := range p.arguments {
		point(&p.arguments[i], places[i])
	}
	for _, c := range p.constants {
		c.operand.Value, c.operand.Offset = s.numbers[c.number].value, s.numbers[c.number].offset
	}
	for _, i := range p.instructions {
		i.Launch = s.launches[i.listed]
		if err := on.run(&i.Op, &s.origins[i.listed]); err != nil {
			return err
		}
	}
	return nil
}

// leave lets go of the buffers, so that a plan holds no tensor's memory between runs.
func (p *openPlan) leave() {
	p.temporaries.point(nil, 0)
	for i := range p.arguments {
		p.arguments[i].point(nil, 0)
	}
}
