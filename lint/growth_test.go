package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lakefill/lakefill/lint"
)

// BenchmarkGrowth reads shapes of input that invite quadratic time. Each one's speed should hold at both sizes.
func BenchmarkGrowth(b *testing.B) {
	for name, parts := range map[string][]string{ // those at odd places are repeated
		"clocks.sql":     {"INSERT INTO t SELECT ", "now() AS c, ", "1 FROM s"},
		"partitions.sql": {"CREATE TABLE t (", "c int, ", "c int); INSERT OVERWRITE t PARTITION (", "p = 1, ", "d) SELECT 1"},
		"inserts.sql":    {"FROM s ", "JOIN x ON a = b ", "", "INSERT OVERWRITE t SELECT a WHERE d = :day "},
		"doubling.py":    {"s = ''\n", "s = s + s\nspark.sql(s)\n"},
		"writer.py":      {"w = df.write\n", "w.partitionBy('a').format('x').save('p')\n"},
	} {
		for _, size := range []int{2_000, 20_000} {
			var text strings.Builder
			for i, part := range parts {
				text.WriteString(strings.Repeat(part, 1+i%2*size))
			}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					lint.File(name, []byte(text.String()))
				}
			})
		}
	}
}
