// Package workload holds what the built-in scenarios run beside their locks: private
// computation, function lookups, PostgreSQL's binary COPY format, and code strewn
// with checks that never fire.
package workload
