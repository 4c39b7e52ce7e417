package locktest

// NoOvertime is for tests of other things than the rounds, which a busy machine must not slow.
func NoOvertime(option Option) Option {
	return func(c *config) {
		option(c)
		c.Overtime = 0
	}
}
