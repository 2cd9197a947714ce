package frame

import "context"

// Caller is a program that has a command done for it, as the Python package does.
type Caller struct {
	// JobText stands in for the file at JobPath, which need not exist. It is nil if the file is to be read.
	JobPath string
	JobText []byte
	// Repeat says how to repeat the run, if no command line can.
	Repeat string
	// Report is given the command's result in the forms that its JSON lacks.
	Report func(text, markdown string)
}

type callerKey struct{}

// WithCaller gives the context in which a command is done for a caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf gives the zero Caller for a command that a shell has started.
func CallerOf(ctx context.Context) Caller {
	if ctx == nil { // as that of a command is until it is executed
		return Caller{}
	}
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// ReadJob reads the job that a command was given, from its caller or else from its file.
func ReadJob(ctx context.Context, path string, limit int64) ([]byte, error) {
	if caller := CallerOf(ctx); caller.JobText != nil && caller.JobPath == path {
		return caller.JobText, nil
	}
	return ReadFile(path, limit)
}
