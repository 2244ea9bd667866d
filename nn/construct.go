package nn

import (
	"fmt"

	"aner-kernel/devices"
	"aner-kernel/internal/backend"
	"aner-kernel/internal/report"
	"aner-kernel/internal/rng"
)

// FromValues returns a tensor of values, given row after row. Like every constructor, it gives Float64 on the CPU.
func (c *Context) FromValues(rows, cols int, values []float64) (*Tensor, error) {
	if err := c.checkSize(rows, cols); err != nil {
		return nil, err
	}
	if len(values) != rows*cols {
		return nil, fmt.Errorf("a %d×%d tensor needs %d values, not %d", rows, cols, rows*cols, len(values))
	}
	return c.Generate(rows, cols, func(part []float64, start int) { copy(part, values[start:]) })
}

// Full returns a tensor with one value everywhere.
func (c *Context) Full(rows, cols int, value float64) (*Tensor, error) {
	return c.Generate(rows, cols, func(part []float64, _ int) {
		for i := range part {
			part[i] = value
		}
	})
}

// Identity returns the square matrix with 1 on its diagonal and 0 elsewhere.
func (c *Context) Identity(size int) (*Tensor, error) {
	t, err := c.Full(size, size, 0)
	if err != nil {
		return nil, err
	}
	for elements, i := hostElements[float64](t), 0; i < size; i++ {
		elements[i*size+i] = 1
	}
	return t, nil
}

// Random returns values that are uniform in ±scale. A seed gives the same values on every machine, for good.
func (c *Context) Random(rows, cols int, seed int64, scale float64) (*Tensor, error) {
	draws := rng.Stream{Seed: uint64(seed), Use: rng.TensorUniform}
	return c.draw("random", rows, cols, scale, func(i uint64) float64 { return draws.Symmetric(i, scale) })
}

// Normal returns normal values with mean 0 and standard deviation scale.
func (c *Context) Normal(rows, cols int, seed int64, scale float64) (*Tensor, error) {
	draws := rng.Stream{Seed: uint64(seed), Use: rng.TensorNormal}
	return c.draw("normal", rows, cols, scale, func(i uint64) float64 { return draws.Normal(i) * scale })
}

func (c *Context) draw(name string, rows, cols int, scale float64, value func(uint64) float64) (*Tensor, error) {
	if scale < 0 || !isFinite(scale) {
		return nil, fmt.Errorf("%s needs a finite scale of zero or more, not %s", name, report.Number(scale))
	}
	return c.Generate(rows, cols, func(part []float64, start int) {
		for i := range part {
			part[i] = value(uint64(start + i))
		}
	})
}

// Permutation returns the numbers from 0 to size - 1 in a seeded order, as a column.
func (c *Context) Permutation(size int, seed int64) (*Tensor, error) {
	t, err := c.allocOnHost(backend.Float64, size, 1)
	if err != nil {
		return nil, err
	}
	draws, order := rng.Stream{Seed: uint64(seed), Use: rng.TensorPermutation}, hostElements[float64](t)
	err = c.inParts(size, func(start, end int) error {
		rng.PermuteFrom(draws, order[:end], start)
		return nil
	})
	return t.unless(err)
}

// Generate returns a tensor whose values fill writes, row after row, a part at a time and in order. It spares the
// copy that FromValues makes. A part starts at the element numbered start, and must not be kept.
func (c *Context) Generate(rows, cols int, fill func(part []float64, start int)) (*Tensor, error) {
	t, err := c.allocOnHost(backend.Float64, rows, cols)
	if err != nil {
		return nil, err
	}
	elements := hostElements[float64](t)
	err = c.inParts(len(elements), func(start, end int) error {
		fill(elements[start:end], start)
		for i := start; i < end; i++ {
			if !isFinite(elements[i]) {
				return notFiniteError(fmt.Sprintf("a tensor holds finite numbers, but row %d, column %d would be %s",
					i/cols, i%cols, report.Number(elements[i])))
			}
		}
		return nil
	})
	return t.unless(err)
}

func (c *Context) allocOnHost(dtype backend.DType, rows, cols int) (*Tensor, error) {
	s, err := c.stream(devices.CPU)
	if err != nil {
		return nil, err
	}
	return s.allocTensor(dtype, rows, cols)
}

// inParts covers 0 to length in parts that are short enough for an interrupt to land between them.
func (c *Context) inParts(length int, do func(start, end int) error) error {
	const partLength = 1 << 15
	for start := 0; start < length; start += partLength {
		if err := c.Err(); err != nil {
			return err
		}
		if err := do(start, min(start+partLength, length)); err != nil {
			return err
		}
	}
	return nil
}

// unless returns t, or releases it and returns err if there is one.
func (t *Tensor) unless(err error) (*Tensor, error) {
	if err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}
