package python

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/lakehouse/pyspark"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// options are a call's keyword arguments, sorted by what takes them.
type options struct {
	flags   flags
	keys    map[string]json.RawMessage // for the job's header
	session pyspark.Config
}

// flags holds the values of each flag that is given, by its name.
type flags map[string][]string

func (f flags) words() []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		for _, value := range f[name] {
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}

// renamedFlags gives the keyword for each flag that does not have its own name, since from is a word of Python's.
var renamedFlags = map[string]string{"from": "first", "to": "last", "last": "latest"}

// keywordsOf gives a command's flags by their keywords. It leaves out those that concern a terminal, and gen's files.
func keywordsOf(command *cobra.Command) map[string]*pflag.Flag {
	leftOut := []string{"format", "yes", "help", "plan"}
	if command.Name() == "gen" {
		leftOut = append(leftOut, "out")
	}
	byKeyword := map[string]*pflag.Flag{}
	add := func(flag *pflag.Flag) {
		keyword, isRenamed := renamedFlags[flag.Name]
		if !isRenamed {
			keyword = strings.ReplaceAll(flag.Name, "-", "_")
		}
		if !slices.Contains(leftOut, flag.Name) {
			byKeyword[keyword] = flag
		}
	}
	command.LocalFlags().VisitAll(add)
	command.InheritedFlags().VisitAll(add)
	return byKeyword
}

// sortOptions finds what takes each argument. A name that is both a flag's and a key's is the flag, as with where,
// which may narrow the header's and not widen it. An argument that is None counts as not given.
func (c call) sortOptions(command *cobra.Command) (options, error) {
	sorted := options{flags: flags{}, keys: map[string]json.RawMessage{}}
	known := keywordsOf(command)
	var headerKeys []string
	if c.Run == nil {
		headerKeys = job.HeaderKeys()
	}
	if c.Function != nil { // whose query is written to fit its header
		maps.DeleteFunc(known, func(keyword string, _ *pflag.Flag) bool {
			return slices.Contains(headerKeys, keyword) && keyword != "where" && keyword != "connection"
		})
	}
	ofSession := map[string]*string{"staging": &sorted.session.Staging, "staging_format": &sorted.session.StagingFormat}

	for _, keyword := range slices.Sorted(maps.Keys(c.Options)) {
		value, err := decode(c.Options[keyword])
		if err != nil {
			return options{}, err
		}
		flag := known[keyword]
		isKey := slices.Contains(headerKeys, keyword)
		setting := ofSession[keyword]
		switch {
		case flag == nil && !isKey && setting == nil:
			all := slices.Concat(slices.Collect(maps.Keys(known)), headerKeys, slices.Collect(maps.Keys(ofSession)))
			slices.Sort(all)
			return options{}, mistake(fmt.Sprintf("%s takes no argument %q", c.Command, keyword), suggest(keyword, slices.Compact(all)))
		case value == nil:
		case flag != nil:
			sorted.flags[flag.Name], err = valuesFor(flag, value)
		case isKey:
			sorted.keys[keyword], err = json.Marshal(value) // which leaves no surrogate pair, as YAML has none
		case !c.HasSession:
			return options{}, mistake(keyword+" is for a SparkSession", "Pass spark, or set it in the connection in lakefill.yaml.")
		default:
			*setting, err = textOf(value)
		}
		if err != nil {
			return options{}, mistake(keyword+": "+err.Error(), "See lakefill "+command.Name()+" --help.")
		}
	}
	return sorted, nil
}

// suggest knows the keyword of a renamed flag, and of one that is spelled as in from_.
func suggest(keyword string, known []string) string {
	if renamed := renamedFlags[strings.TrimSuffix(keyword, "_")]; slices.Contains(known, renamed) {
		return fmt.Sprintf("Did you mean %q?", renamed)
	}
	return sqlgen.Suggest(keyword, known)
}

// decode keeps a number's digits.
func decode(encoded json.RawMessage) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
