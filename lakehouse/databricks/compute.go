package databricks

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	clusters "github.com/databricks/databricks-sdk-go/service/compute"
	"github.com/databricks/databricks-sdk-go/service/jobs"

	"github.com/lakefill/lakefill/sqlgen"
)

// The kinds of compute, as messages name them.
const (
	onWarehouse  = "a SQL warehouse"
	onCluster    = "an existing cluster"
	onServerless = "serverless compute"
	onJobCluster = "a job cluster"
	onPipeline   = "a pipeline"
)

const jobClusterKey = "lakefill"

// compute is what runs the tasks.
type compute struct {
	kind, id string
	spec     *clusters.ClusterSpec
}

func computeOf(config Config) (compute, error) {
	var named []compute
	for _, candidate := range []struct {
		compute
		isSet bool
	}{
		{compute{kind: onCluster, id: config.ClusterID}, config.ClusterID != ""},
		{compute{kind: onServerless}, config.Serverless},
		{compute{kind: onJobCluster}, len(config.JobCluster) > 0},
		{compute{kind: onPipeline, id: config.PipelineID}, config.PipelineID != ""},
	} {
		if candidate.isSet {
			named = append(named, candidate.compute)
		}
	}
	switch {
	case len(named) > 1:
		return compute{}, &sqlgen.InputError{Cause: fmt.Sprintf("both %s and %s are named to run the tasks", named[0].kind, named[1].kind), Remedy: "Keep one of cluster_id, serverless, job_cluster and pipeline_id."}
	case len(named) == 1 && named[0].kind == onJobCluster:
		spec, err := clusterSpecOf(config.JobCluster)
		return compute{kind: onJobCluster, spec: spec}, err
	case len(named) == 1:
		return named[0], nil
	case config.WarehouseID != "":
		return compute{kind: onWarehouse, id: config.WarehouseID}, nil
	}
	return compute{}, nil
}

// clusterSpecOf refuses unknown keys, which the SDK would drop in silence.
func clusterSpecOf(fields map[string]any) (spec *clusters.ClusterSpec, err error) {
	var known []string
	for field := range reflect.TypeFor[clusters.ClusterSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			return nil, &sqlgen.InputError{Cause: fmt.Sprintf("job_cluster has the unknown key %q", key), Remedy: sqlgen.Suggest(key, known)}
		}
	}
	text, err := json.Marshal(fields)
	if err != nil || json.Unmarshal(text, &spec) != nil {
		return nil, &sqlgen.InputError{Cause: "job_cluster has a value of the wrong type", Remedy: "Compare it with new_cluster in the Jobs API. Values under spark_conf need quotes."}
	}
	return spec, nil
}

// takesSettings is false where SET fails for all but a few settings.
func (c compute) takesSettings() bool { return c.kind == onCluster || c.kind == onJobCluster }

// task runs a file on this compute.
func (c compute) task(key, file string) jobs.Task {
	task := jobs.Task{TaskKey: key}
	if c.kind == onWarehouse {
		task.SqlTask = &jobs.SqlTask{WarehouseId: c.id, File: &jobs.SqlTaskFile{Path: file, Source: jobs.SourceWorkspace}}
		return task
	}
	task.NotebookTask = &jobs.NotebookTask{NotebookPath: file, Source: jobs.SourceWorkspace}
	switch c.kind {
	case onCluster:
		task.ExistingClusterId = c.id
	case onJobCluster:
		task.JobClusterKey = jobClusterKey
	case onServerless:
		task.DisableAutoOptimization = true // or it retries what a guard has refused
	}
	return task
}

// file gives a task's statements as this compute reads them.
func (c compute) file(statements []string) string {
	if c.kind == onWarehouse {
		return strings.Join(statements, ";\n\n") + ";\n"
	}
	return "-- Databricks notebook source\n" + strings.Join(statements, "\n\n-- COMMAND ----------\n\n") + "\n"
}
