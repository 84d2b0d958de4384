package probes

// Under makes a folder stand for "/", so that the machine's own devices stay out of a test.
func (o Options) Under(root string) Options {
	o.root = root
	return o
}
