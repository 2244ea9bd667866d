package render

import (
	"embed"
	"html/template"
	"strings"
	"sync"
)

//go:embed *.tmpl
var templateFiles embed.FS

// These enclose each chart. No user's text can imitate them, since it is escaped.
const (
	chartStart = `<div class="aner-chart" style="display:inline-block;max-width:100%;margin-right:4px;vertical-align:top">`
	chartEnd   = `</div>`
)

// HTML gives the view as an HTML fragment. The charts come last, wherever they are in the view, so that DetachCharts
// can take them off.
func (v View) HTML() (string, error) {
	set, err := templates()
	if err != nil {
		return "", err
	}
	var page strings.Builder
	if err := set.ExecuteTemplate(&page, "page", v); err != nil {
		return "", err
	}
	parts := []string{printable(page.String())}
	for _, chart := range v.charts() {
		image, err := chart.SVG()
		if err != nil {
			return "", err
		}
		parts = append(parts, image+chartEnd)
	}
	return strings.Join(parts, chartStart), nil
}

// DetachCharts divides the result of View.HTML into the part that sanitizers let through, and each chart's SVG.
func DetachCharts(html string) (rest string, charts []string) {
	parts := strings.Split(html, chartStart)
	for _, part := range parts[1:] {
		charts = append(charts, strings.TrimSuffix(part, chartEnd))
	}
	return parts[0], charts
}

// templates are parsed on first use, which keeps them out of the start-up time.
var templates = sync.OnceValues(func() (*template.Template, error) {
	set := template.New("")
	nested := func(block Block) (template.HTML, error) {
		var out strings.Builder
		err := set.ExecuteTemplate(&out, block.template(), block)
		return template.HTML(out.String()), err //nolint:gosec // the output of an escaping template
	}
	functions := template.FuncMap{"nested": nested, "grid": Table.grid}
	return set.Funcs(functions).ParseFS(templateFiles, "*.tmpl")
})
