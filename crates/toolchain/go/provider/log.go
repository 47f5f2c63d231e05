package main

import (
	"net/url"
	"os"

	"go.uber.org/zap"
)

// lostLogStatus tells the lab why the process ended, which its log cannot.
const lostLogStatus = 74

// wholeLog ends the process when a line is lost, as to a full disk. Verdicts count lines, and zap would carry on.
type wholeLog struct{ *os.File }

func (l wholeLog) Write(line []byte) (int, error) {
	written, err := l.File.Write(line)
	if err != nil {
		os.Exit(lostLogStatus)
	}
	return written, nil
}

func keepLogWhole() {
	must(zap.RegisterSink("whole", func(*url.URL) (zap.Sink, error) { return wholeLog{os.Stdout}, nil }), "registering the log")
	must(os.Setenv("LOG_OUTPUT_PATHS", "whole:stdout"), "directing the log")
}
