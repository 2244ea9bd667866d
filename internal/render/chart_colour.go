package render

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
)

// palette holds colours that stand out on white, and from each other.
var palette = [...]string{
	"#2f6fdb", "#ee7d11", "#169c6b", "#d62f3f", "#8b5fd6", "#27b6d4", "#cfae00", "#f08cc0", "#8a5a3c", "#34404d",
}

// A look tells a series or a group from the others. Each time the colours run out, the next variant begins: another
// dash, shape or fill.
type look struct {
	colour  string
	variant int
}

const variants = 4

// MaxGroups is how many series or groups have a look of their own.
const MaxGroups = variants * len(palette)

var greyLook = look{colour: "#b4bac1"}

func nthLook(n int) look { return look{palette[n%len(palette)], n / len(palette) % variants} }

// A ramp is a scale of colours, given at equal distances.
type ramp []uint32

var (
	// viridis, by Nathaniel Smith, Stéfan van der Walt and Eric Firing (CC0), grows lighter evenly, also for the
	// colour-blind.
	viridis = ramp{
		0x440154, 0x482576, 0x414487, 0x355f8d, 0x2a788e, 0x21918c, 0x22a884, 0x42be71, 0x7ad151, 0xbddf26, 0xfde725,
	}
	blueToRed = ramp{0x1b4a94, 0x4a86c8, 0xa3c6e6, 0xf5f4f2, 0xf3b59a, 0xd9654b, 0x9c1526}
)

func (r ramp) at(share float64) color.RGBA {
	place := unitInterval(share) * float64(len(r)-1)
	i := min(int(place), len(r)-2)
	channel := func(shift int) uint8 {
		from, to := float64(r[i]>>shift&0xff), float64(r[i+1]>>shift&0xff)
		return uint8(from + (to-from)*(place-float64(i)) + 0.5)
	}
	return color.RGBA{channel(16), channel(8), channel(0), 0xff}
}

// palette gives a colour for each level.
func (r ramp) palette() color.Palette {
	colours := make(color.Palette, 256)
	for i := range colours {
		colours[i] = r.at(float64(i) / 255)
	}
	return colours
}

// level turns a share into a byte.
func level(share float64) uint8 { return uint8(255*unitInterval(share) + 0.5) }

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// A colourBar shows which value each colour of a ramp stands for.
type colourBar struct {
	*axis
	ramp ramp
}

const colourBarWidth = 12

func (b *colourBar) width() float64 { return colourBarWidth + 2*gap + widestLabel(b.ticks) }

func (b *colourBar) draw(c *canvas, left, top, bottom float64) {
	strip := image.NewPaletted(image.Rect(0, 0, 1, 256), b.ramp.palette())
	for i := range strip.Pix {
		strip.Pix[i] = uint8(255 - i)
	}
	c.picture(strip, left, top, colourBarWidth, bottom-top)
	b.start, b.end = bottom, top
	b.thin(textHeight)
	for _, tick := range b.ticks {
		y := b.pixel(tick.value)
		c.add(`<path d="M%g %gh3" stroke="%s"/>`, left+colourBarWidth, y, axisColour)
		c.text(left+colourBarWidth+gap, y, tick.label, textStyle{})
	}
}

// picture stretches pixels over a rectangle, with sharp edges between them.
func (c *canvas) picture(pixels image.Image, left, top, width, height float64) {
	var file bytes.Buffer
	_ = png.Encode(&file, pixels) // which fails only for a picture without pixels
	c.add(`<image x="%g" y="%g" width="%g" height="%g" preserveAspectRatio="none" image-rendering="optimizeSpeed" `+
		`style="image-rendering:pixelated" href="data:image/png;base64,%s"/>`,
		left, top, width, height, base64.StdEncoding.EncodeToString(file.Bytes()))
}
