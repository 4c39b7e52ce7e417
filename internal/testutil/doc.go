// Package testutil supports the module's tests: outside programs and data, made-up
// results and machines, and a throwaway PostgreSQL server.
package testutil
