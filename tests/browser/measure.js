// Measures each cell's outputs as a reader sees them, in JupyterLab or in an exported page.
async () => {
  const rgba = colour => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4)
  const over = (below, [r, g, b, alpha]) => [r, g, b].map((c, i) => alpha * c + (1 - alpha) * below[i])
  const lineage = element => (element ? [...lineage(element.parentElement), getComputedStyle(element)] : [])
  const backdrop = element => lineage(element).map(style => rgba(style.backgroundColor)).reduce(over, [255, 255, 255])

  // Luminance and contrast are as WCAG 2 defines them.
  const linear = c => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
  const luminance = ([r, g, b]) => 0.2126 * linear(r / 255) + 0.7152 * linear(g / 255) + 0.0722 * linear(b / 255)
  const contrast = colours => {
    const levels = colours.map(luminance).sort((a, b) => a - b)
    return (levels.at(-1) + 0.05) / (levels[0] + 0.05)
  }
  const textContrast = element => {
    const [r, g, b, alpha] = rgba(getComputedStyle(element).color)
    const opacity = lineage(element).reduce((product, style) => product * style.opacity, alpha)
    return contrast([backdrop(element), over(backdrop(element), [r, g, b, opacity])])
  }
  const titleContrast = image => {
    const canvas = new OffscreenCanvas(200, 16).getContext("2d")
    canvas.fillStyle = `rgb(${backdrop(image)})`
    canvas.fillRect(0, 0, 200, 16)
    canvas.drawImage(image, -10, -12)
    const pixels = canvas.getImageData(0, 0, 200, 16).data
    return contrast(Array.from({ length: pixels.length / 4 }, (_, i) => pixels.subarray(4 * i, 4 * i + 3)))
  }

  const hasText = element => [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim())
  const scrolls = element => getComputedStyle(element).overflowX == "auto" && element.scrollWidth > element.clientWidth
  await Promise.all([...document.querySelectorAll(".jp-OutputArea img")].map(image => image.decode()))
  return [...document.querySelectorAll(".jp-CodeCell")].map(cell => {
    const shown = selector => [...cell.querySelectorAll(`.jp-OutputArea ${selector}`)].filter(e => e.checkVisibility())
    const pane = cell.getBoundingClientRect()
    return {
      text: shown(".jp-OutputArea-output").map(output => output.innerText).join("\n"),
      contrast: Math.min(21, ...shown(".jp-OutputArea-output *").filter(hasText).map(textContrast)),
      overflow: Math.max(0, ...shown(".jp-OutputArea-output").map(output => output.scrollWidth - output.clientWidth)),
      tables: shown("table").map(table => ({
        rows: [...table.rows].map(row => [...row.cells].map(each => each.innerText.trim())),
        tallestRow: Math.max(...[...table.rows].map(row => row.offsetHeight)),
        scrolls: scrolls(table.parentElement),
      })),
      charts: shown("img").map(image => {
        const { top, right, width, height } = image.getBoundingClientRect()
        const stretch = width / height / (image.naturalWidth / image.naturalHeight)
        const scale = width / image.naturalWidth
        return { top, scale, stretch, beyondPane: right - pane.right, contrast: titleContrast(image) }
      }),
    }
  })
}
