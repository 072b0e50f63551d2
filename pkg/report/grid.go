package report

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// Cell is one field of a table.
type Cell struct {
	heading, text string
	look          color
	// wide cells show only with -o wide, and then with wideText if they have one.
	wide     bool
	wideText string
	// elastic cells hold names, which are shortened to fit a terminal.
	elastic bool
}

const (
	gridGap = 2
	// shortestName still shows how a name starts and ends.
	shortestName = 13
)

// Grid writes rows of equal shape as kubectl does. Only a terminal that is too narrow shortens anything.
func Grid(out io.Writer, style Style, rows [][]Cell, withHeadings bool) error {
	if len(rows) == 0 {
		return nil
	}
	var lines [][]Cell
	for _, row := range rows {
		lines = append(lines, visible(row, style.Wide))
	}
	if withHeadings {
		headings := slices.Clone(lines[0])
		for i, cell := range headings {
			headings[i].text, headings[i].look = cell.heading, plain
		}
		lines = slices.Insert(lines, 0, headings)
	}
	widths := columnWidths(lines, style)
	p := newPage(out, style)
	for _, line := range lines {
		for i, cell := range line {
			text := shorten(cell.text, widths[i])
			_, _ = p.WriteString(p.paint(cell.look, text))
			if i < len(line)-1 {
				_, _ = p.WriteString(strings.Repeat(" ", widths[i]+gridGap-utf8.RuneCountInString(text)))
			}
		}
		p.blank()
	}
	return p.Flush()
}

// columns is Grid for plain text, of which the first row is the headings. It shortens nothing.
func columns(out io.Writer, rows [][]string) error {
	cells := make([][]Cell, len(rows))
	for i, row := range rows {
		for _, text := range row {
			cells[i] = append(cells[i], Cell{text: text})
		}
	}
	return Grid(out, Style{}, cells, false)
}

func visible(row []Cell, wide bool) []Cell {
	var cells []Cell
	for _, cell := range row {
		if wide && cell.wideText != "" {
			cell.text = cell.wideText
		}
		if wide || !cell.wide {
			cell.text = Escape(cell.text)
			cells = append(cells, cell)
		}
	}
	return cells
}

// columnWidths narrows the widest elastic column until the lines fit, or none can give more.
func columnWidths(lines [][]Cell, style Style) []int {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.text))
		}
	}
	if style.Width == 0 || style.Wide {
		return widths
	}
	excess := gridGap*(len(widths)-1) - style.Width
	for _, width := range widths {
		excess += width
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, cell := range lines[0] {
			if cell.elastic && widths[i] > shortestName && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

// shorten cuts out the middle, since generated names differ at their end.
func shorten(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	head := (width - 1) / 3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
}
