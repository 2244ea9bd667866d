package render

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
)

// Limits of Images.
const (
	MaxImages   = 100     // that are drawn
	ImagesBytes = 4 << 20 // that their pixels take
)

// A Batch says how images lie in memory. They have 1 channel or 3.
type Batch struct {
	Count, Channels, Height, Width int
	ChannelsLast                   bool
}

// Images are the first of a batch, in a grid.
type Images struct {
	labels   []string // nil, or one for each
	batch    Batch
	pictures []image.Image
	shades   interval // from black to white
	block    int      // how many pixels make one, along a side
}

// NewImages takes the finite values of the first MaxImages at least. Colours from 0 to 1, or whole ones from 0 to 255,
// are shown as they are. All else is stretched from black to white, alike in every image.
func NewImages(ctx context.Context, values []float64, batch Batch, labels []string) (*Images, error) {
	count, area := min(batch.Count, MaxImages), batch.Height*batch.Width
	m := &Images{labels: labels, batch: batch, shades: extentOf(ctx, values[:count*batch.Channels*area])}
	if asTheyAre := m.shades.low >= 0 && (batch.Channels > 1 || m.shades.low == m.shades.high); asTheyAre {
		if m.shades.high <= 1 {
			m.shades = interval{high: 1}
		} else if m.shades.high <= 255 && !m.shades.fractional {
			m.shades = interval{high: 255}
		}
	}
	_, _, zoom := m.layout(count)
	m.block = int(math.Ceil(1 / (1.25 * zoom)))
	for i := range count {
		planes := make([]raster, batch.Channels)
		for channel := range planes {
			start, stride := channel*area, 1
			if batch.ChannelsLast {
				start, stride = channel, batch.Channels
			}
			var err error
			planes[channel], err = shrink(ctx, values[i*batch.Channels*area+start:], batch.Height, batch.Width, stride,
				m.block, m.block)
			if err != nil {
				return nil, err
			}
		}
		m.pictures = append(m.pictures, m.picture(planes, max(1, int(zoom))))
	}
	return m, nil
}

// picture enlarges each pixel, since some viewers would blur it.
func (m *Images) picture(planes []raster, zoom int) image.Image {
	bounds := image.Rect(0, 0, zoom*planes[0].cols, zoom*planes[0].rows)
	at := func(channel, x, y int) uint8 {
		return level(m.shades.share(planes[channel].cells[y/zoom*planes[channel].cols+x/zoom]))
	}
	if len(planes) == 1 {
		grey := image.NewGray(bounds)
		for i := range grey.Pix {
			grey.Pix[i] = at(0, i%grey.Stride, i/grey.Stride)
		}
		return grey
	}
	coloured := image.NewRGBA(bounds)
	for i := range bounds.Dx() * bounds.Dy() {
		x, y := i%bounds.Dx(), i/bounds.Dx()
		coloured.SetRGBA(x, y, color.RGBA{at(0, x, y), at(1, x, y), at(2, x, y), 0xff})
	}
	return coloured
}

// layout gives the columns of the grid, the width of each, and by how much an image is enlarged.
func (m *Images) layout(count int) (columns int, width, zoom float64) {
	const tallest, largestPixel = 400, 24
	columns = min(count, 10, int(math.Ceil(math.Sqrt(2*float64(count*m.batch.Height)/float64(m.batch.Width)))))
	for _, near := range []int{columns, columns + 1, columns - 1, columns - 2} {
		if near > columns/2 && near <= 10 && count%near == 0 { // full rows look better
			columns = near
			break
		}
	}
	width = (defaultWidth - 2*margin + gap) / float64(columns)
	height := min(tallest, 2*tallest/float64(ceilDiv(count, columns)))
	return columns, width, min((width-gap)/float64(m.batch.Width), height/float64(m.batch.Height), largestPixel)
}

func (m *Images) summary() string {
	kind := "grey"
	if m.batch.Channels > 1 {
		kind = "colour"
	}
	return fmt.Sprintf("images: %s of %s, %s", Integer(m.batch.Count), Shape(m.batch.Height, m.batch.Width), kind)
}

func (m *Images) notes() (notes []string) {
	if m.shades.low != 0 || m.shades.high != 1 && m.shades.high != 255 {
		notes = append(notes, fmt.Sprintf("black is %s, and white %s", Digits(m.shades.low, 3), Digits(m.shades.high, 3)))
	}
	if m.block > 1 {
		notes = append(notes, "each pixel is the mean of "+Shape(m.block, m.block))
	}
	if rest := m.batch.Count - len(m.pictures); rest > 0 {
		notes = append(notes, fmt.Sprintf("%s not shown: these are the first %d", Count(rest, "image"), MaxImages))
	}
	return notes
}

func (m *Images) draw(page *canvas) {
	columns, place, zoom := m.layout(len(m.pictures))
	width, height := max(1, zoom*float64(m.batch.Width)), max(1, zoom*float64(m.batch.Height))
	for first := 0; first < len(m.pictures); first += columns {
		below := 0.0
		for i := first; i < min(first+columns, len(m.pictures)); i++ {
			middle := margin + float64(i-first)*place + (place-gap)/2
			page.picture(m.pictures[i], middle-width/2, page.bottom, width, height)
			page.add(`<rect x="%g" y="%g" width="%g" height="%g" fill="none" stroke="%s" stroke-width="0.5"/>`,
				middle-width/2, page.bottom, width, height, axisColour)
			if m.labels != nil {
				label := wrap(m.labels[i], place-2, 2)
				page.text(middle, page.bottom+height+lineHeight/2+2, label, centred)
				below = max(below, textHeight(label))
			}
		}
		page.bottom += height + below + gap
	}
}
