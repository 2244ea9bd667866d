// Package cpu is the back end that computes on the processor.
//
// It picks its kernels when it is made: AVX-512, else AVX2 with FMA, on amd64; NEON products on arm64; otherwise
// portable Go, with gonum's product. GODEBUG=cpu.avx512f=off, cpu.avx2=off or cpu.asimd=off rules one out, and
// Info().Provider names the choice. An elementwise code with no assembly runs its Go formula under every provider.
//
// # Precision
//
// Values are stored, computed and accumulated in the operation's type. The exceptions work in Float64 and round at the
// end: CumSum, sin, cos, pow, and the portable exp, log, tanh, sigmoid, GELU and SiLU. Subnormal numbers are kept,
// except in Adam's moments and in attention's weights.
// A result depends on the operands' values and shapes and on the provider, and never on the number of threads.
// A matrix gives the same bits in a batch as by itself.
//
// # Order of summation
//
// A product cuts its depth into the fewest equal slices of at most 256 terms (the last may be shorter). Each slice is
// summed from zero in order, the slices' sums are added in order, and the bias comes last. AVX2, AVX-512 and NEON
// therefore give the same bits. On the portable path, the order within a slice is gonum's.
//
// A sum along a row adds leaves of 1,024 elements in interleaved running sums: one in each lane of four vectors with
// AVX2 and AVX-512, and otherwise eight. Up to sixteen leaves' sums are added in the same way, and longer rows are
// halved pairwise. A whole matrix is one row, cut into pieces of 16,384 elements whose sums form a row in turn.
// A sum down the columns adds 128 rows in order, and halves taller matrices pairwise. Softmax, LogSoftmax, LayerNorm
// and CrossEntropy add a row of up to 24 elements in order, and a longer one like any other row.
//
// CumSum, Scatter, Resample and MaxPoolBack add in order. AvgPool and AvgPoolBack add along each row, and then add the
// rows' sums in order. These give the same bits with every provider.
//
// Convolution and attention state their orders in their own files: convolve*.go, depthwise.go and attention*.go.
//
// # Fused multiply-add
//
// It is used in the assembly products, and with AVX2 and AVX-512 inside exp, log, tanh, sigmoid, GELU and SiLU, in
// LayerNorm's sum of squares and in convolutions. Sin, cos and pow use it with every provider, and the
// compiler may fuse gonum's product. Nothing else is fused: the elementwise codes that use none of those functions,
// MulAdd among them, SGD and Adam round after every step, and give the same bits with every provider.
//
// # Errors
//
// Addition, subtraction, multiplication, division and square roots are correctly rounded. In both precisions and with
// every provider, these are tested on samples of their whole domains, against a 128-bit reference:
//
//	exp, log                       1 unit in the last place
//	sin, cos, pow                  3
//	tanh, sigmoid, softplus        3
//	SiLU                           4, until its sigmoid is subnormal
//	GELU and its slope             5, in the negative tail too; but the slope crosses 0 between -1.5 and -0.3
//
// A constant exponent of ±0.5, ±1, ±2, 3 or 4 takes a step or two of arithmetic, so the last bits may differ from those
// for the same exponent in a matrix. GeluTanh rounds its sigmoid's argument z, which costs up to 4·|z| units more.
// This prints the errors that it finds:
//
//	go test -v -run Ulps ./internal/backend/cpu/internal/kernel
package cpu
