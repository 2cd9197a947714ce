package render

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// The plot's edges, in the units of the chart's viewBox.
const (
	plotLeft, plotRight = 56.0, 552.0
	plotTop, plotBottom = 10.0, 190.0
	// With more slices than this, bars would be too thin, and lines are drawn.
	mostBars = 62
)

// chart shows one figure for each slice, before and after.
type chart struct {
	Title       string
	Ticks       []tick
	Bars        []bar
	Lines       [2]string // SVG paths, of before and of after
	First, Last string
}

type tick struct {
	Y     float64
	Label string
}

type bar struct {
	X, Y, Width, Height float64
	Class, Tip          string
}

func chartOf(title string, all []lakehouse.SliceDiff, figures func(lakehouse.SliceDiff) (before, after *float64)) chart {
	c := chart{Title: title, First: all[0].Name}
	if len(all) > 1 {
		c.Last = all[len(all)-1].Name
	}
	values := make([][2]*float64, len(all))
	var low, high float64
	for i, s := range all {
		values[i][0], values[i][1] = figures(s)
		for _, value := range values[i] {
			if value != nil {
				low, high = min(low, *value), max(high, *value)
			}
		}
	}
	step := roundStep(high/4 - low/4)
	bottom, top := math.Floor(low/step), max(math.Ceil(high/step), math.Floor(low/step)+1)
	y := func(value float64) float64 {
		return tenth(plotBottom - (value/step-bottom)/(top-bottom)*(plotBottom-plotTop))
	}
	for n := bottom; n <= top; n++ {
		c.Ticks = append(c.Ticks, tick{y(n * step), compact(n * step)})
	}

	slot := (plotRight - plotLeft) / float64(len(all))
	width := min(slot*0.4, 40)
	for i, pair := range values {
		middle := plotLeft + slot*(float64(i)+0.5)
		for side, value := range pair {
			switch name := []string{"before", "after"}[side]; {
			case value == nil:
			case len(all) <= mostBars:
				c.Bars = append(c.Bars, bar{tenth(middle + width*float64(side-1)), min(y(*value), y(0)), tenth(width), tenth(max(math.Abs(y(*value)-y(0)), 0.5)), name,
					fmt.Sprintf("%s, %s: %s", all[i].Name, name, number(value))})
			case i == 0 || values[i-1][side] == nil:
				c.Lines[side] += fmt.Sprintf("M%.1f %.1fh0", middle, y(*value))
			default:
				c.Lines[side] += fmt.Sprintf("L%.1f %.1f", middle, y(*value))
			}
		}
	}
	return c
}

func tenth(x float64) float64 { return math.Round(x*10) / 10 }

// roundStep gives the least of 1, 2, 5, 10 and so on that is no smaller.
func roundStep(step float64) float64 {
	if step < 1e-300 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if step <= factor*power {
			return factor * power
		}
	}
	return 10 * power
}

func compact(value float64) string {
	if scaled, prefix := humanize.ComputeSI(value); math.Abs(value) >= 10_000 && math.Abs(value) < 1e15 {
		return fmt.Sprintf("%.4g%s", scaled, prefix)
	}
	return fmt.Sprintf("%.4g", value)
}
