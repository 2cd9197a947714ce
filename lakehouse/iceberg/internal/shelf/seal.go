package shelf

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
)

// Seal gives a text that changes with the content of any of a slice's files. It reads no row.
// A local file is known by a checksum of its bytes, and an object by the version that its store gives it.
func Seal(ctx context.Context, tbl *table.Table, locations []string) (string, error) {
	sum := sha256.New()
	for _, location := range slices.Sorted(slices.Values(locations)) {
		content, err := contentOf(ctx, tbl, location)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(sum, location, content)
	}
	return fmt.Sprintf("files:%x", sum.Sum(nil)[:8]), nil
}

func contentOf(ctx context.Context, tbl *table.Table, location string) (string, error) {
	if !lake.IsLocal(location) {
		_, object, err := lake.StoreOf(ctx, tbl).Read(ctx, location, 0, 1)
		return fmt.Sprint(object.Size, " ", object.Version), err
	}
	file, err := os.Open(lake.LocalPath(location))
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	return fmt.Sprint(size, " ", sum.Sum32()), err
}
