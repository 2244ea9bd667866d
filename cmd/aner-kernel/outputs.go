package main

import (
	"encoding/base64"
	"strings"

	"aner-kernel/internal/render"
	"aner-kernel/protocol"
	"aner-kernel/session"
)

// outputs gives the bundles that show a display in a notebook: its own, and any that must follow it.
//
// No one bundle shows a chart everywhere. A sanitized export prefers HTML and allows no image in it, so each chart is
// an output with SVG and no HTML. But JupyterLab lets such an output overflow its pane, and hides it in an untrusted
// notebook, so the charts are followed by a companion.
func outputs(display session.Display) (own protocol.Bundle, following []protocol.Bundle) {
	var charts []string
	switch changing := display.ID != "" && !display.Final; {
	case display.SVG != "":
		charts = []string{display.SVG}
	case !changing: // what will be replaced stays one output, which no saved notebook keeps
		display.HTML, charts = render.DetachCharts(display.HTML)
		for _, chart := range charts {
			following = append(following, session.Display{SVG: chart}.MIME())
		}
	}
	if len(charts) > 0 {
		following = append(following, companion(charts))
	}
	return display.MIME(), following
}

// companion relies on the order in which front ends choose a form. Where scripts may run they take the script, and a
// sanitized export takes it and drops it. Only an untrusted notebook comes down to the HTML.
func companion(charts []string) protocol.Bundle {
	var images strings.Builder
	for _, chart := range charts {
		images.WriteString(`<div style="display:inline-block;max-width:100%;margin:0 4px 4px 0;vertical-align:top">` +
			`<img alt="Chart" style="max-width:100%" src="data:image/svg+xml;base64,` +
			base64.StdEncoding.EncodeToString([]byte(chart)) + `"></div>`)
	}
	return protocol.Bundle{"application/javascript": fitCharts, "text/html": images.String(), "text/plain": ""}
}

// fitCharts makes the cell's charts shrink to the pane, and sets them side by side where there is room. The margin
// takes back the next output's empty prompt, so that the curves stay where they were while a fit ran.
const fitCharts = `if (typeof element == "object") element.innerHTML = ` + "`" + `<style class="aner-fit">
.jp-OutputArea-child:has(> .jp-RenderedSVG):has(~ * .aner-fit) {
  display: inline-flex; width: auto; max-width: 100%; vertical-align: top;
  &:has(+ * > .jp-RenderedSVG) { margin-right: calc(4px - var(--jp-cell-prompt-width)) }
  img { max-width: 100% }
}
</style>` + "`"
