// Package report writes a summary as tables for the terminal, as CSV, Markdown or Go
// benchmark text, and as one HTML page.
package report
