package render

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
)

// A raster holds rows of cells, each of which is the mean of a block of a matrix.
type raster struct {
	cells                []float64
	rows, cols           int
	blockRows, blockCols int
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// shrink averages blocks of a matrix whose elements lie a stride apart. It skips NaN, and gives that if nothing is left.
func shrink(ctx context.Context, values []float64, rows, cols, stride, blockRows, blockCols int) (raster, error) {
	r := raster{nil, ceilDiv(rows, blockRows), ceilDiv(cols, blockCols), blockRows, blockCols}
	r.cells = make([]float64, r.rows*r.cols)
	for row := range r.rows {
		for col := range r.cols {
			if largeBlocks := blockRows*blockCols > 1000; (col == 0 || largeBlocks) && ctx.Err() != nil {
				return r, ctx.Err()
			}
			top, left := row*blockRows, col*blockCols
			height, width := min(blockRows, rows-top), min(blockCols, cols-left)
			mean, count := 0.0, 0.0
			for i := range height * width {
				if value := values[((top+i/width)*cols+left+i%width)*stride]; !math.IsNaN(value) {
					count++ // a running mean is exact for equal values, and halves keep it from overflowing
					mean += (value/2 - mean/2) / count * 2
				}
			}
			if count == 0 {
				mean = math.NaN()
			}
			r.cells[row*r.cols+col] = mean
		}
	}
	return r, nil
}

// A Heatmap shows the elements of a matrix as colours.
type Heatmap struct {
	Rows, Columns []string // nil for their numbers
	Range         *Range   // of the colours
	Missing       int      // how many of the values are NaN

	raster
	shape  [2]int
	values interval
}

// HeatmapBytes is the most that a Heatmap holds besides its labels.
const HeatmapBytes = 8 * mostHeatmapCells * mostHeatmapCells

const mostHeatmapCells = 300 // along a side

// NewHeatmap takes values row by row, with NaN for a missing one. At least one is finite.
func NewHeatmap(ctx context.Context, values []float64, rows, cols int) (*Heatmap, error) {
	cells, err := shrink(ctx, values, rows, cols, 1, ceilDiv(rows, mostHeatmapCells), ceilDiv(cols, mostHeatmapCells))
	return &Heatmap{raster: cells, shape: [2]int{rows, cols}, values: extentOf(ctx, values)}, cmp.Or(err, ctx.Err())
}

func (h *Heatmap) summary() string {
	return fmt.Sprintf("heatmap: %s, %s", Shape(h.shape[0], h.shape[1]), Numbers.fromTo(h.values))
}

func (h *Heatmap) notes() (notes []string) {
	if h.blockRows*h.blockCols > 1 {
		notes = append(notes, "each cell is the mean of "+Shape(h.blockRows, h.blockCols)+" values")
	}
	if h.Missing > 0 {
		notes = append(notes, Count(h.Missing, "value")+" not shown: missing (grey)")
	}
	if h.Range.excludes(h.values.low) || h.Range.excludes(h.values.high) {
		notes = append(notes, "values outside the range have the colours of its ends")
	}
	return notes
}

// colourBar is white at zero if the values reach well to both sides of it.
func (h *Heatmap) colourBar(ticks int) *colourBar {
	shades := scale{values: extentOf(context.Background(), h.cells), fixed: h.Range}
	if size := max(-shades.values.low, shades.values.high); min(-shades.values.low, shades.values.high) > size/10 {
		shades.values.low, shades.values.high = -size, size
	}
	bar := &colourBar{shades.axis("", ticks), viridis}
	if bar.span.low == -bar.span.high {
		bar.ramp = blueToRed
	}
	return bar
}

// heatmapAxis has a tick for each block's first label, or else at round indices.
func heatmapAxis(name string, labels []string, count, block int) *axis {
	var first []string
	for i := 0; i < len(labels); i += block {
		first = append(first, labels[i])
	}
	a := namedAxis(name, ceilDiv(count, block)*block, first, block)
	if labels == nil {
		ticks := 8
		if count <= 20 {
			ticks = 20
		}
		a.ticks = linearTicks(interval{high: float64(count) - 0.5}, ticks)
	}
	return a
}

// A heatmap grows to show each label of so many rows or columns.
const mostLabelled, longestRowLabel = 64, 160

func (h *Heatmap) width() int {
	const besidePanel = longestRowLabel + 150
	if h.Columns == nil || h.cols > mostLabelled {
		return defaultWidth
	}
	return max(defaultWidth, besidePanel+h.cols*slantedSpacing)
}

func (h *Heatmap) draw(page *canvas, c Chart) {
	p := panel{
		across:    heatmapAxis(c.XLabel, h.Columns, h.shape[1], h.blockCols),
		up:        heatmapAxis(c.YLabel, h.Rows, h.shape[0], h.blockRows),
		downwards: true,
	}
	p.up.wrapLabels(longestRowLabel, 1)
	room := page.width - widestLabel(p.up.ticks) - 110 // about what the panel will have
	p.height = max(120, min(room*float64(h.shape[0])/float64(h.shape[1]), 380))
	if h.Rows != nil && h.rows <= mostLabelled {
		p.height = max(p.height, float64(h.rows)*lineHeight)
	}
	p.bar = h.colourBar(max(3, min(int(p.height/pixelsPerTickUp), 6)))
	p.place(page)
	width := p.right - p.left
	p.across.slanted = h.Columns != nil && !p.across.fitLabels(width/float64(h.cols))
	p.draw(page, func() {
		// Some viewers blur whatever they enlarge, so each cell is enlarged here.
		wide, tall := max(1, int(width)/h.cols), max(1, int(p.height)/h.rows)
		pixels := image.NewPaletted(image.Rect(0, 0, wide*h.cols, tall*h.rows), p.bar.ramp.palette())
		var lowest uint8
		if h.Missing > 0 { // the palette is full, so its first colour gives way
			pixels.Palette[0], lowest = color.Gray{Y: 0xbb}, 1
		}
		for i := range pixels.Pix {
			if value := h.cells[i/pixels.Stride/tall*h.cols+i%pixels.Stride/wide]; !math.IsNaN(value) {
				pixels.Pix[i] = max(lowest, level(p.bar.span.share(value)))
			}
		}
		page.picture(pixels, p.left, p.top, p.right-p.left, p.height)
		h.writeFigures(page, &p)
	})
}

// writeFigures writes each value in its cell, if all of them fit.
func (h *Heatmap) writeFigures(page *canvas, p *panel) {
	style := textStyle{anchor: "middle", size: 11}
	width, height := (p.right-p.left)/float64(h.cols), p.height/float64(h.rows)
	if height < style.size+2 {
		return
	}
	figures := make([]string, len(h.cells))
	for i, value := range h.cells {
		if math.IsNaN(value) {
			continue
		}
		figures[i] = brief(value)
		if size := max(math.Abs(h.values.low), math.Abs(h.values.high)); h.values.fractional && size >= 0.1 && size < 10 {
			figures[i] = Fixed(value, 2)
		}
		if textWidth(figures[i])*style.zoom() > width-2 {
			return
		}
	}
	for i, value := range h.cells {
		if figures[i] == "" {
			continue
		}
		style.colour = "#000"
		if color.GrayModel.Convert(p.bar.ramp.at(p.bar.span.share(value))).(color.Gray).Y < 120 {
			style.colour = paper
		}
		page.text(p.left+(float64(i%h.cols)+0.5)*width, p.top+(float64(i/h.cols)+0.5)*height, figures[i], style)
	}
}
