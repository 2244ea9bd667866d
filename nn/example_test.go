package nn_test

import (
	"fmt"
	"log"

	"aner-kernel/devices"
	"aner-kernel/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	c := nn.NewContext(nn.Options{})
	if err := c.Configure(devices.Profile{Device: devices.CPU, Precision: devices.Float64, Policy: devices.Fast}); err != nil {
		log.Fatal(err)
	}
	w := must(c.Parameter(must(c.Place(must(c.FromValues(1, 2, []float64{1, -2}))))))
	for range 2 {
		loss := must(c.Mean(must(c.Square(w)), nn.Whole))
		w = must(c.SGD(w, must(c.Grad(loss, w)), 0.5))
	}
	fmt.Println(w, must(c.Values(w)))
	for _, warning := range c.TakeWarnings() {
		fmt.Println(warning.Code, warning.Effective.Precision)
	}
	// Output:
	// 1×2 Float32 on cpu [0.25 -0.5]
	// fast Float32
}
