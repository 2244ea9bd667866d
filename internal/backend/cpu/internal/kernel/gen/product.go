package main

import "fmt"

// The product kernel goes down a panel in tiles of up to six rows. A tile's sums stay in registers while each step
// loads one row of B and broadcasts one element of each row of A.
//
//	DI   the tile of Out    R12  its row stride      R14  Gate's distance from Out
//	SI   the tile of A      R8   its row stride      R9   its column stride
//	R13  B                  R10  its row stride      R15  where B is being packed, or 0
//	R11  the rows left      CX   the steps left, and then the tile's rows
//	AX and BX run along rows 0 and 3 of A, and DX down B.
//
// In MultiplyLines, R15 is the end of the lines, CX counts up to 0, DX is a line, and R14 runs down the bias.

const tileRows = 6

var panelOut, panelA, panelB = view{"p_Out", 0}, view{"p_A", 24}, view{"p_B", 48}

const (
	panelPacked     = "p_Packed+72(FP)"
	panelBias       = "p_Bias+80(FP)"
	panelGate       = "p_Gate+88(FP)"
	panelRows       = "p_Rows+96(FP)"
	panelCols       = "p_Cols+104(FP)"
	panelDepth      = "p_Depth+112(FP)"
	panelAccumulate = "p_Accumulate+120(FP)"
	panelRelu       = "p_Relu+121(FP)"
	panelLines      = "lines+128(FP)"
)

// A tile is the code for panels of one width.
type tile struct {
	*code
	vectors int
	masked  bool // whether its last vector may be partial
	listed  bool // whether a table locates B's rows
}

func (f *file) products() {
	widest := pick(f.avx512, 4, 2)
	f.assign("PanelWidth", widest*f.lanes())
	f.product("Multiply", signature{"(p Panel[T]) bool", 129}, widest, false)
	f.product("MultiplyLines", signature{"(p Panel[T], lines *int) bool", 137}, widest, true)
}

func (f *file) product(name string, s signature, widest int, listed bool) {
	c := f.kernel(name, name, s)
	var tiles []tile
	if f.avx512 {
		// Processors that split a long vector in two run a short one twice as fast.
		half := tile{c.branch(), 1, true, listed}
		half.vectorBytes, half.scope = 32, "half"
		tiles = append(tiles, half)
	}
	for vectors := 1; vectors <= widest; vectors++ {
		tiles = append(tiles, tile{c.branch(), vectors, true, listed})
		tiles[len(tiles)-1].scope = fmt.Sprint("wide", vectors)
	}
	full := tile{c.branch(), widest, false, listed}
	full.scope = "full"

	c.beginPanel(listed)
	c.emit("MOVQ %s, AX; CMPQ AX, $%d; JEQ fullPanel", panelCols, widest*f.lanes())
	for _, t := range tiles {
		c.emit("CMPQ AX, $%d; JLE %sPanel", t.vectors*t.lanes(), t.scope)
	}
	for _, t := range append(tiles, full) {
		t.panel()
		c.lines = append(c.lines, t.lines...)
	}
	c.label("done")
	c.emit("SETEQ ret+%d(FP)", s.bytes-1)
	c.leave()
	f.add(c)
}

func (c *code) beginPanel(listed bool) {
	c.emit("MOVQ %s, DI; MOVQ %s, SI; MOVQ %s, R13", panelOut.first(), panelA.first(), panelB.first())
	c.loadBytes("R12", panelOut.rowStride())
	c.loadBytes("R8", panelA.rowStride())
	c.loadBytes("R9", panelA.colStride())
	if listed {
		c.emit("MOVQ %s, R10; MOVQ %s, R15; LEAQ (R15)(R10*8), R15; NEGQ R10", panelDepth, panelLines)
		c.emit("MOVQ %s, R14", panelBias)
	} else {
		c.loadBytes("R10", panelB.rowStride())
		c.emit("MOVQ %s, R14; SUBQ DI, R14", panelGate)
	}
	c.emit("MOVQ %s, R11", panelRows)
}

func (t tile) sum(row, i int) string { return t.vector(row*t.vectors + i) }

// spare returns one of the registers above the sums: there are three, or one more than the vectors in a row.
func (t tile) spare(i int) string { return t.vector(tileRows*t.vectors + i) }

func (t tile) partial(i int) bool { return t.masked && i == t.vectors-1 }

func (t tile) at(pointer string, i int) string { return fmt.Sprintf("%d%s", i*t.vectorBytes, pointer) }

func (t tile) eachVector(write func(c *code, i int)) { t.inParallel(t.vectors, write) }

func (t tile) panel() {
	t.lines = append(t.lines, "")
	t.label("Panel")
	if t.masked {
		t.emit("SUBQ $%d, AX", (t.vectors-1)*t.lanes())
		t.prepareTail()
	}
	if !t.listed {
		t.emit("MOVQ %s, R15", panelPacked)
	}

	t.label("Tile")
	t.emit("MOVQ DI, AX")
	for row := range tileRows {
		t.eachVector(func(c *code, i int) { c.clear(t.sum(row, i)) })
		t.prefetch("(AX)", min(t.vectors*t.vectorBytes, 64)-1) // the panel before has fetched a line that they share
		t.emit("ADDQ R12, AX")
	}
	t.emit("MOVQ SI, AX; LEAQ (SI)(R8*2), BX; ADDQ R8, BX; MOVQ R13, DX; MOVQ %s, CX", pick(t.listed, "R10", panelDepth))
	if t.listed {
		t.emit("CMPQ R11, $%d; JGT @Rows%d", tileRows+2, tileRows)
	} else {
		t.emit("CMPQ R11, $%d; JLE @Last", tileRows+2)
		t.emit("TESTQ R15, R15; JEQ @Rows%d", tileRows)
		t.steps("Pack", tileRows, true)
	}

	// Two tiles of three or four rows keep more sums in flight than a last tile of one or two.
	t.label("Last")
	t.emit("CMPQ R11, $%d; JGT @Rows4", tileRows)
	for rows := 1; rows < tileRows; rows++ {
		t.emit("CMPQ R11, $%d; JEQ @Rows%d", rows, rows)
	}
	for rows := tileRows; rows > 0; rows-- {
		t.steps(fmt.Sprint("Rows", rows), rows, false)
	}
	t.finish()
}

func (t tile) prefetch(pointer string, offset int) {
	lines := (t.vectors*t.vectorBytes + 63) / 64
	t.inParallel(lines, func(c *code, i int) { c.emit("PREFETCHT0 %d%s", 64*i+offset, pointer) })
}

// steps is the inner loop. The first tile of a panel may copy B as it reads it, for the others to read faster.
func (t tile) steps(name string, rows int, pack bool) {
	elements := []string{"(AX)", "(AX)(R8*1)", "(AX)(R8*2)", "(BX)", "(BX)(R8*1)", "(BX)(R8*2)"}
	a := t.spare(t.vectors)
	b, next := "(DX)", "ADDQ R10, DX; DECQ CX"
	if t.loop(name); t.listed {
		b, next = fmt.Sprintf("(R13)(DX*%d)", t.size), "INCQ CX"
		t.emit("MOVQ (R15)(CX*8), DX")
	}
	t.eachVector(func(c *code, i int) { c.load(t.spare(i), t.at(b, i), t.partial(i)) })
	if pack {
		t.prefetch("(DX)(R10*8)", 0)
		t.eachVector(func(c *code, i int) { c.store(t.at("(R15)", i), t.spare(i), false) })
		t.emit("ADDQ $%d, R15", t.vectors*t.vectorBytes)
	}
	for row := range rows {
		t.broadcast(a, elements[row])
		t.eachVector(func(c *code, i int) { c.op("VFMADD231P*", t.sum(row, i), a, t.spare(i)) })
	}
	t.emit("ADDQ R9, AX; ADDQ R9, BX; %s; JNE @%s", next, name)
	if pack {
		t.emit("MOVQ %s, R13; MOVQ $%d, R10; XORQ R15, R15", panelPacked, t.vectors*t.vectorBytes)
	}
	t.emit("MOVQ $%d, CX; JMP @Finish", rows)
}

// finish stores the tile's CX rows and goes on to the next tile. It leaves with the zero flag set if all is finite.
func (t tile) finish() {
	faults, zero := t.spare(0), t.spare(1)
	t.label("Finish")
	t.emit("SUBQ CX, R11; MOVQ R8, AX; IMULQ CX, AX; ADDQ AX, SI")
	t.emit("MOVQ %s, DX; MOVQ %s, BX", panelBias, panelGate)
	t.clear(faults)
	t.clear(zero)
	for row := range tileRows {
		t.finishRow(row, faults, zero, t.spare(2))
		t.emit("ADDQ R12, DI; DECQ CX; JEQ @Stored")
	}
	t.label("Stored")
	t.testFaults(faults)
	t.emit("JNE done")
	t.emit("TESTQ R11, R11; JNE @Tile")
	t.emit("JMP done")
}

func (t tile) finishRow(row int, faults, zero, spare string) {
	// The vectors share one spare register, so each has a line to itself.
	each := func(write func(c *code, sum string, i int)) {
		for i := range t.vectors {
			t.inOneLine(func(c *code) { write(c, t.sum(row, i), i) })
		}
	}
	unless := func(test, name string, write func(c *code, sum string, i int)) {
		t.emit("%s; JEQ @%s%d", test, name, row)
		each(write)
		t.label(fmt.Sprint(name, row))
	}
	add := func(pointer string) func(c *code, sum string, i int) {
		return func(c *code, sum string, i int) {
			c.load(spare, t.at(pointer, i), t.partial(i))
			c.op("VADDP*", sum, sum, spare)
		}
	}
	unless("CMPB "+panelAccumulate+", $0", "Summed", add("(DI)"))
	addBias := add("(DX)")
	if t.listed {
		addBias = func(c *code, sum string, i int) {
			if i == 0 {
				c.broadcast(spare, "(R14)")
				c.emit("ADDQ $%d, R14", c.size)
			}
			c.op("VADDP*", sum, sum, spare)
		}
	}
	unless("TESTQ DX, DX", "Biased", addBias)
	each(func(c *code, sum string, _ int) { c.noteFaults(faults, sum, spare, false) })
	if !t.listed {
		unless("CMPB "+panelRelu+", $0", "Rectified", func(c *code, sum string, _ int) { c.op("VMAXP*", sum, sum, zero) })
		unless("TESTQ BX, BX", "Gated", func(c *code, sum string, i int) {
			c.load(spare, t.at("(DI)(R14*1)", i), t.partial(i))
			c.keep(sum, c.compare(spare, greater, zero, spare, 0), sum)
		})
	}
	t.eachVector(func(c *code, i int) { c.store(t.at("(DI)", i), t.sum(row, i), t.partial(i)) })
}
