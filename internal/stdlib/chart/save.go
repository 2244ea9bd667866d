package chart

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"aner-kernel/internal/atomicfile"
	"aner-kernel/internal/lang/builtin"
	"aner-kernel/internal/render"
	"aner-kernel/internal/stdlib/host"
)

func saveChart(c *builtin.Call) (builtin.Value, error) {
	path := c.Str("path")
	if !strings.EqualFold(filepath.Ext(path), ".svg") {
		return builtin.Value{}, fmt.Errorf("a chart is saved as SVG, so the path must end in .svg, but it is %q", path)
	}
	image, err := builtin.Receiver[render.Chart](c).Until(c.Context).SVG()
	if err != nil {
		return builtin.Value{}, err
	}
	return builtin.Unit, atomicfile.ReplaceKeeping(c.Context, path, atomicfile.OnlyOtherKinds(isSVG), host.NN(c).Warn,
		func(w io.Writer) error {
			_, err := io.WriteString(w, image+"\n")
			return err
		})
}

func isSVG(path string) bool {
	const prologBytes = 64 << 10
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for decoder := xml.NewDecoder(io.LimitReader(file, prologBytes)); ; {
		token, err := decoder.Token()
		if root, isRoot := token.(xml.StartElement); isRoot || err != nil {
			return root.Name.Local == "svg"
		}
	}
}
