package iceberg_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "lake"))
	defer os.RemoveAll(dir)

	query := "SELECT :day AS day, range AS id FROM range(3)"
	job := must(sqlgen.ParseJob("orders.sql", []byte(query), sqlgen.JobOptions{Table: "sales.orders", Partition: "day"}))
	conn := must(iceberg.OpenLake(dir))
	defer conn.Close()
	backfill := must(lakehouse.Prepare(ctx, conn, job, lakehouse.Options{
		From: "2025-03-01", To: "2025-03-02", StateDir: filepath.Join(dir, "state"),
	}))
	defer backfill.Close()

	for _, slice := range must(backfill.Run(ctx, nil)).Slices {
		fmt.Println(slice.Name, slice.Status, *slice.RowsAfter)
	}
	// Output:
	// 2025-03-01 done 3
	// 2025-03-02 done 3
}
