package demo

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
)

//go:embed files
var files embed.FS

// marker shows that a folder is the demo's own, and so may be reset.
const marker = ".lakefill-demo"

func prepareFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, marker)); err != nil && len(entries) > 0 {
		return &sqlgen.InputError{Path: dir, Cause: "the folder is not empty", Remedy: "Pass --dir with a new or empty folder."}
	}
	contents := map[string][]byte{marker: nil, "orders.csv": orders()}
	embedded, _ := files.ReadDir("files")
	for _, file := range embedded {
		contents[file.Name()], _ = files.ReadFile("files/" + file.Name())
	}
	err = errors.Join(os.MkdirAll(dir, 0o755), os.RemoveAll(filepath.Join(dir, "lake")), os.RemoveAll(filepath.Join(dir, ".lakefill")))
	for name, content := range contents {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

// orders makes up four months of orders. In March, those from one country are in cents.
func orders() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	countries := []string{"DE", "FR", "NL"}
	out := bytes.NewBufferString("order_id,order_date,country,amount,unit\n")
	id := 0
	for day := time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC); day.Month() < time.May; day = day.AddDate(0, 0, 1) {
		for range 80 + random.IntN(40) {
			id++
			country, cents := countries[random.IntN(len(countries))], 500+random.IntN(9500)
			amount := fmt.Sprintf("%d.%02d,euros", cents/100, cents%100)
			if day.Month() == time.March && country == "NL" {
				amount = fmt.Sprintf("%d,cents", cents)
			}
			fmt.Fprintf(out, "%d,%s,%s,%s\n", id, day.Format(time.DateOnly), country, amount)
		}
	}
	return out.Bytes()
}
