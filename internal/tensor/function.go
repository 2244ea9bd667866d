package tensor

import (
	"cmp"
	"errors"

	"aner-kernel/devices"
)

// A Definition is a function of tensors and numbers.
type Definition struct {
	// Body is called once for each set of shapes, on stand-ins that have no values. Any other tensor that it reads is
	// kept as it is, and so is any number that is not an argument.
	Body func(f *Formula, arguments []*Tensor) (results []*Tensor)
	// Carried counts the first results, each of which may be written over the argument in the same place.
	Carried int
	// Hint, if not empty, replaces each operation's own for a result that is not finite.
	Hint string
}

// A Player replays functions on one device, one at a time. So their temporaries share one arena, which is as large as
// the neediest plan's.
type Player struct {
	stream     *stream
	plans      []*plan
	arena      *storage
	arenaBytes int
}

// Player returns one that the caller must close.
func (c *Context) Player(device devices.Device) (*Player, error) {
	s, err := c.stream(device)
	return &Player{stream: s}, err
}

// Close gives back the memory of the player's functions, which must not be run again.
func (pl *Player) Close() {
	for _, p := range pl.plans {
		for _, block := range p.captured {
			block.release()
		}
	}
	pl.plans = nil
	pl.dropArena()
}

func (pl *Player) dropArena() {
	if pl.arena != nil {
		pl.arena.release()
	}
	pl.arena, pl.arenaBytes = nil, 0
}

// house points a plan's temporaries at the arena, after making that larger if it must.
func (pl *Player) house(p *plan) (err error) {
	if p.bytes > pl.arenaBytes {
		pl.dropArena()
		if pl.arena, err = pl.stream.alloc(p.bytes); err != nil {
			return err
		}
		pl.arenaBytes = p.bytes
	}
	if uses := p.temporaries.uses; len(uses) > 0 && uses[0].operand.Buffer != pl.arena.buffer {
		p.temporaries.point(pl.arena.buffer, 0)
	}
	return nil
}

// A Function replays a definition. Once it has met a set of shapes it only launches kernels: it checks no operation
// again, and allocates nothing.
type Function struct {
	definition Definition
	player     *Player
	plans      []*plan
}

// Function returns one that has met no shapes yet.
func (pl *Player) Function(d Definition) *Function { return &Function{definition: d, player: pl} }

// Prepare makes the plan for the shapes of these arguments, so that a want of memory shows before any work is done.
func (fn *Function) Prepare(arguments []Binding) error {
	_, err := fn.planFor(arguments)
	return err
}

// Run writes the results over the tensors that they are bound to, which nobody else may hold. A carried result may
// be the very memory of its own argument; no result overlaps any other argument. The results are undefined if Run fails or,
// on a GPU, the next [Context.Sync] does.
func (fn *Function) Run(arguments, results []Binding) error {
	p, err := fn.planFor(arguments)
	if err != nil {
		return err
	}
	if fit, err := bind(p.results, results, fn.player.stream.device); !fit {
		return cmp.Or(err, errResults)
	}
	for _, i := range p.instructions {
		if err := fn.player.stream.run(&i.Op, &i.from); err != nil {
			return err
		}
	}
	return nil
}

var errResults = errors.New("the function's results are not as many as their bindings, or not of those types and shapes")

// planFor returns a plan that is bound to the arguments.
func (fn *Function) planFor(arguments []Binding) (*plan, error) {
	if fn.player.stream.recording != nil {
		return nil, errNested
	}
	for i := 0; ; i++ {
		if i == len(fn.plans) {
			if err := fn.addPlan(arguments); err != nil {
				return nil, err
			}
		}
		if fit, err := bind(fn.plans[i].arguments, arguments, fn.player.stream.device); fit || err != nil {
			return fn.plans[i], cmp.Or(err, fn.player.house(fn.plans[i]))
		}
	}
}

func (fn *Function) addPlan(arguments []Binding) error {
	r := newRecording(fn.player.stream)
	defer r.release()
	externals, err := r.record(fn.definition, arguments)
	if err != nil {
		return err
	}
	r.rewrite(foldConstants, fuseEpilogue, poolBeforeRelu, scaleSlopes, joinCrossEntropies())
	p := r.plan(fn.definition.Hint, len(arguments), externals)
	for _, v := range r.values {
		if v.role == captured {
			v.storage.refs.Add(1)
			p.captured = append(p.captured, v.storage)
		}
	}
	fn.plans, fn.player.plans = append(fn.plans, p), append(fn.player.plans, p)
	return nil
}
