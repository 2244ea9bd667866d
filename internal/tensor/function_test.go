package tensor_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"aner-kernel/devices"
	"aner-kernel/internal/backend"
	"aner-kernel/internal/report"
	. "aner-kernel/internal/tensor" //nolint:revive // the tests read as formulas
	"aner-kernel/internal/tensor/tensortest"
)

type body = func(f *Formula, in []*Tensor) []*Tensor

const (
	side    = 4
	carried = 2
)

// randomBody takes two square matrices, which its first results replace, a row, a column of class numbers and a number.
// It favours what the rewrites look for, beside other readers and in other shapes, where they must hold back.
func randomBody(seed uint64, captured *Tensor) body {
	return func(f *Formula, in []*Tensor) []*Tensor {
		random, square := rand.New(rand.NewPCG(seed, 0)), Shape{side, side}
		parameters := []*Tensor{f.Parameter(in[0]), f.Parameter(in[1])}
		row, classes, number := in[2], in[3], in[4]
		made := []*Tensor{captured, in[0], in[1], parameters[0], parameters[1]}
		pick, last := func() *Tensor { return made[random.IntN(len(made))] }, func() *Tensor { return made[len(made)-1] }
		small := func() *Tensor {
			return []*Tensor{row, f.Do(Transpose, row), number, Number(0.5), f.Do(Mean(Whole), pick()), f.Do(Max(Down), pick())}[random.IntN(6)]
		}
		activation := func() Operation { return []Operation{Relu, Tanh, Sigmoid}[random.IntN(3)] }
		steps := []func() *Tensor{
			func() *Tensor { return f.Do(MatMul, pick(), pick()) },
			func() *Tensor { return f.Do(MatMul, pick(), f.Do(activation(), last())) },
			func() *Tensor { return f.Do(activation(), f.Do(Add, f.Do(MatMul, last(), pick()), small())) },
			func() *Tensor {
				y := f.Do(MatMul, pick(), []*Tensor{pick(), f.Do(Transpose, row)}[random.IntN(2)])
				for range 3 {
					shift := []*Tensor{row, number}[random.IntN(2)]
					if y.Cols() == 1 && random.IntN(2) == 0 {
						y = f.Do(Reshape(row.Shape()), y)
					}
					if y.Cols() == 1 {
						shift = number
					}
					y = []*Tensor{f.Do(Add, y, shift), f.Do(activation(), y)}[random.IntN(2)]
				}
				return f.Do(Expand(square), y)
			},
			func() *Tensor { return f.Do(activation(), last()) },
			func() *Tensor {
				for range 1 + random.IntN(3) {
					values := []*Tensor{row, f.Do(Slice(0, 1, 2), pick()), f.Do(Max(Down), last())}[random.IntN(3)]
					made = append(made, f.Do(Patch(0, random.IntN(side)), last(), values))
				}
				return last()
			},
			func() *Tensor { return f.Do(Add, last(), small()) },
			func() *Tensor { return f.Do(Add, last(), pick()) },
			func() *Tensor { return f.Do(Mul, pick(), small()) },
			func() *Tensor { return f.Do(Transpose, pick()) },
			func() *Tensor { return f.Do(LayerNorm, pick(), Number(0.1)) },
			func() *Tensor { return f.Do(Expand(square), f.Do(SliceCols(1, 2), pick())) },
			func() *Tensor { return f.Do(Descend, pick(), pick(), number, Number(0.9)) },
			func() *Tensor { return f.Do(SliceRows(1, 1+side), f.Do(Concat(Down), pick(), last(), pick())) },
			func() *Tensor { return f.Do(Concat(Down), f.Do(Tanh, f.Do(SliceRows(1, side), pick())), row) },
			func() *Tensor { return f.Do(Part(3, square), f.Do(Concat(Across), last(), pick())) },
			func() *Tensor { return f.Do(Reshape(square), f.Do(Add, f.Do(Reshape(Shape{2, 2, side}), last()), row)) },
			func() *Tensor {
				return DefaultAdam().Step(f, pick(), pick(), pick(), f.Do(Abs, pick()), number, number, number)[random.IntN(3)]
			},
			func() *Tensor {
				y := f.Do(Add, f.Do(MatMul, f.Do(activation(), parameters[0]), parameters[1]), last())
				losses := []*Tensor{f.Do(RowLosses, y, classes), f.Do(RowLosses, y, f.Do(Softmax, pick())), f.Do(Square, y)}
				loss := f.Do([]Operation{Mean(Whole), Sum(Whole)}[random.IntN(2)], losses[random.IntN(3)])
				made = append(made, f.Gradients([]*Tensor{loss, f.Do(Mul, loss, number)}[random.IntN(2)], parameters)...)
				return f.Do(Add, last(), losses[random.IntN(3)])
			},
		}
		for range 1 + random.IntN(7) {
			made = append(made, steps[random.IntN(len(steps))]())
		}
		return []*Tensor{[]*Tensor{pick(), last()}[random.IntN(2)], pick(), last(), pick()}
	}
}

// pooledBody pools a ReLU, and takes the gradient if it learns. Its extra result, if any, is one more reader.
func pooledBody(pool Pool, learns bool, extra string) body {
	return func(f *Formula, in []*Tensor) []*Tensor {
		x := in[0]
		if learns {
			x = f.Parameter(x)
		}
		rectified := f.Do(Relu, f.Do(Neg, x))
		pooled := f.Call(rectified, func(c *Context) (*Tensor, error) { return c.MaxPool2D(rectified, pool) })
		results := []*Tensor{f.Do(Sum(Whole), f.Do(Exp, pooled))}
		if learns {
			results = append(results, f.Gradients(results[0], []*Tensor{x})...)
		}
		if read := map[string]*Tensor{"rectified": rectified, "pooled": pooled}[extra]; read != nil {
			results = append(results, read)
		}
		for i, result := range results {
			results[i] = f.Do(Part(0, result.Shape()), result) // outside the graph
		}
		return results
	}
}

func TestAPoolGoesBeforeAReluThatNothingElseReads(t *testing.T) {
	tensortest.OnEachTarget(t, func(t *testing.T, r *tensortest.Rig, _ Target) {
		shape := Shape{2, 3, 7, 6}
		x := r.Placed(shape, spread(shape.Count(), 1, false)...)
		for _, pool := range []Pool{{Size: Pair{2, 2}, Stride: Pair{2, 2}}, {Pair{3, 2}, Pair{2, 1}, Pair{1, 1}}} {
			for _, learns := range []bool{false, true} {
				for _, extra := range []string{"", "pooled", "rectified"} {
					var cp Compiler
					want, err := r.Eagerly(pooledBody(pool, learns, extra), x)
					r.Check(err)
					got, _, err := compiled(r, &cp, nil, pooledBody(pool, learns, extra), x)
					r.Check(err)
					for i := range want {
						r.Near(r.Read(got[i]), 0, r.Read(want[i])...)
					}
					if first := cp.PlaceOf(backend.MaxPool) < cp.PlaceOf(backend.Relu); first != (extra != "rectified") {
						t.Errorf("that the pool goes first is %v for %v, %v and %q", first, pool, learns, extra)
					}
					ReleaseAll(append(got, want...)...)
					cp.Close()
				}
			}
		}
		x.Release()
		r.WantLive(0)
	})
}

func bound(tensors ...*Tensor) (bindings []Binding) {
	for _, t := range tensors {
		bindings = append(bindings, Bind(t))
	}
	return bindings
}

func TestAReplayGivesWhatItsOperationsGiveOneByOne(t *testing.T) {
	tensortest.OnEachTarget(t, func(t *testing.T, r *tensortest.Rig, target Target) {
		// A cross-entropy's slopes are scaled by a power of two here, so even they are rounded alike.
		square := Shape{side, side}
		draw := func(shape Shape, salt int) *Tensor { return r.Placed(shape, spread(shape.Count(), salt, false)...) }
		for seed := range uint64(500) {
			captured := draw(square, 9)
			definition := Definition{Body: randomBody(seed, captured), Carried: carried}
			player, err := r.Player(target.Device)
			r.Check(err)
			fn := player.Function(definition)
			for replay := range 3 {
				number := 0.25 * float64(replay+1)
				in := []*Tensor{
					draw(square, replay), draw(square, replay+3), draw(Shape{1, side}, replay), r.Placed(Shape{side, 1}, 3, float64(replay), 0, 1),
				}
				results, err := r.Eagerly(definition.Body, append(in, Number(number))...)
				r.Check(err)
				var want [][]float64
				var out []*Tensor
				for _, result := range results {
					want, out = append(want, r.Read(result)), append(out, r.OK(r.Blank(target, square)))
				}
				into := slices.Clone(out)
				if replay == 1 {
					copy(into, in[:carried])
				}
				r.Check(fn.Run(append(bound(in...), BindNumber(number)), bound(into...)))
				for i := range want {
					if got := r.Read(into[i]); !slices.Equal(got, want[i]) {
						t.Fatalf("seed %d, replay %d: result %d is %v, want %v", seed, replay, i, got, want[i])
					}
				}
				ReleaseAll(slices.Concat(in, out, results)...)
			}
			captured.Release()
			player.Close()
			r.WantLive(0)
		}
	})
}

func TestAFunctionPlansOnceForEachShapeAndReusesItsMemory(t *testing.T) {
	r, recordings := tensortest.New(t, Options{}), 0
	offset := r.Placed(Shape{1, 2}, 10, 20)
	player, err := r.Player(devices.CPU)
	r.Check(err)
	fn := player.Function(Definition{Body: func(f *Formula, in []*Tensor) []*Tensor {
		recordings++
		x := in[0]
		for range 50 {
			x = f.Do(Add, x, in[1])
		}
		return f.DoAll(Add, x, offset)
	}})
	x, out := r.Placed(Shape{3, 2}, 1, 2, 3, 4, 5, 6), r.Placed(Shape{3, 2}, 0, 0, 0, 0, 0, 0)
	run := func(first, rows int, number float64) {
		r.Check(fn.Run([]Binding{BindRows(x, first, rows), BindNumber(number)}, []Binding{BindRows(out, first, rows)}))
	}
	run(0, 2, 1)
	run(2, 1, 2)
	offset.Release() // the plans keep it
	run(0, 1, 3)
	r.Near(r.Read(out), 0, 161, 172, 63, 74, 115, 126)
	if allocations := testing.AllocsPerRun(10, func() { run(1, 2, 4) }); allocations != 0 || recordings != 2 || player.ArenaBytes() != 512 {
		t.Errorf("%v allocations in a replay, %d recordings and %d bytes, want 0, 2 and two aligned rooms",
			allocations, recordings, player.ArenaBytes())
	}
}

func TestAReplayNamesTheOperationThatFailed(t *testing.T) {
	tensortest.OnEachTarget(t, func(t *testing.T, r *tensortest.Rig, target Target) {
		player, err := r.Player(target.Device)
		r.Check(err)
		fn := player.Function(Definition{Body: func(f *Formula, in []*Tensor) []*Tensor {
			r.SetSite(7)
			y := f.Name("the logarithm").Do(Log, in[0])
			r.SetSite(8)
			return f.Name("the rest").DoAll(Neg, y)
		}})
		out := bound(r.OK(r.Blank(target, Shape{1, 1})))
		r.Check(errors.Join(fn.Run(bound(r.Placed(Shape{1, 1}, 1)), out), r.Sync()))
		err = errors.Join(fn.Run(bound(r.Placed(Shape{1, 1}, 0)), out), r.Sync())
		wantErrors(t, map[string]error{"the logarithm gave a value that is not finite: it needs values above zero": err})
		if at, ok := errors.AsType[*report.Error](err); !ok || at.Site != 7 {
			t.Errorf("the error %#v is not at line 7", err)
		}
	})
}

func TestAFunctionsMistakesAreErrorsThatLeakNothing(t *testing.T) {
	r := tensortest.New(t, Options{})
	x, wide, kept := r.Placed(Shape{2, 1}, 1, 2), r.Placed(Shape{2, 2}, 1, 2, 3, 4), r.Placed(Shape{1, 1}, 5)
	onGPU := r.OK(r.To(x, devices.CUDA))
	run := func(body body, arguments, results []Binding) error {
		player, err := r.Player(devices.CPU)
		r.Check(err)
		fn := player.Function(Definition{Body: body})
		defer player.Close()
		return fn.Run(arguments, results)
	}
	var escaped *Tensor
	var read, moved, narrowed, nested error
	shift := func(f *Formula, in []*Tensor) []*Tensor {
		escaped = f.Do(Add, in[0], kept)
		escaped.Retain()
		read, moved, narrowed = failure(r.Values(escaped)), failure(r.To(escaped, devices.CUDA)), failure(r.AsType(escaped, devices.Float32))
		nested = run(nil, bound(x), nil)
		return []*Tensor{escaped}
	}
	wantErrors(t, map[string]error{
		"not of those types and shapes":            run(shift, bound(x), bound(wide)),
		"not as many as their bindings":            run(shift, bound(x), nil),
		"has no 2 rows from row 1":                 run(shift, []Binding{BindRows(x, 1, 2)}, bound(x)),
		"on cuda tensor has no 2 rows":             run(shift, bound(x), bound(onGPU)),
		"but a is 2×1 and b is 2×1":                run(func(f *Formula, in []*Tensor) []*Tensor { return f.DoAll(MatMul, f.Do(Add, in[0], kept), in[0]) }, bound(x), nil),
		"has no values":                            run(func(f *Formula, in []*Tensor) []*Tensor { return f.DoAll(Mul, onGPU, in[0]) }, []Binding{BindNumber(2)}, nil),
		"result 0 of the function is not a tensor": run(func(*Formula, []*Tensor) []*Tensor { return []*Tensor{Number(1)} }, nil, nil),
		"is not a tensor on cpu":                   run(func(*Formula, []*Tensor) []*Tensor { return []*Tensor{onGPU} }, nil, nil),
		"which has ended":                          run(func(*Formula, []*Tensor) []*Tensor { return []*Tensor{escaped} }, nil, nil),
		"while another is being recorded":          nested,
		"of a function, which has ended":           failure(r.Apply(Neg, escaped)),
		"no values while its function":             read,
		"no values while its function is":          moved,
		"being recorded":                           narrowed,
	})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.SetCancel(ctx)
	if err := run(func(f *Formula, in []*Tensor) []*Tensor { return f.DoAll(Add, in[0], kept) }, bound(x), bound(x)); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted recording gave %v", err)
	}
	ReleaseAll(x, wide, kept, onGPU)
	r.WantLive(0)
}
