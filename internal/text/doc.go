// Package text formats numbers, paragraphs and tables for people, and keeps users'
// text from being taken for markup, formulas, commands or paths.
package text
