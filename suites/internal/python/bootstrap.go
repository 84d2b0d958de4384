package python

import (
	"context"
	"io"
)

// Bootstrap makes sure that suites with this environment find PyTorch.
func Bootstrap(ctx context.Context, env []string, _ io.Writer) error {
	_, err := environment(env).find(ctx, true)
	return err
}
