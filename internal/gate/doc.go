// Package gate brings a comparison to a verdict, and writes it for terminals, pull
// requests and scripts.
package gate
