package sqlgen_test

import (
	"fmt"
	"log"

	"github.com/lakefill/lakefill/sqlgen"
)

func ExampleGenerate() {
	job, err := sqlgen.ParseJob("orders.sql", []byte(`/* lakefill
table: sales.orders
partition: day
columns: [id, day]
*/
SELECT id, day FROM raw.orders WHERE day = :day`), sqlgen.JobOptions{})
	if err != nil {
		log.Fatal(err)
	}
	slices, err := job.Slices("2025-03-01", "2025-03-01")
	if err != nil {
		log.Fatal(err)
	}
	script, err := sqlgen.Generate(job, slices, sqlgen.Options{Target: sqlgen.Delta})
	if err != nil {
		log.Fatal(err)
	}
	for _, statement := range script.Steps[0].Statements {
		fmt.Println(statement)
	}
	// Output:
	// SET TIME ZONE 'UTC'
	// INSERT INTO `sales`.`orders`
	// REPLACE WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
	// WITH lakefill_rows AS (
	// SELECT id, day FROM raw.orders WHERE day = DATE '2025-03-01'
	// )
	// SELECT `id`, CASE WHEN `day` >= '2025-03-01' AND `day` < '2025-03-02' THEN `day`
	//   ELSE raise_error('lakefill: 2025-03-01: the query returned a row outside the slice') END AS `day`
	// FROM lakefill_rows
	// UNION ALL
	// SELECT raise_error('lakefill: 2025-03-01: the query returned no rows (empty-slice)'), NULL
	// WHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)
}
