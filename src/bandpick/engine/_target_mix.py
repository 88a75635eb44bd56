"""With several targets, a component follows the mix of them that covaries most with the spectra."""

import numpy as np

from bandpick._arrays import Floats
from bandpick.engine._compile import inner, no_unrolling
from bandpick.engine._products import add_multiple, clear, dot, multiply

_MOST_SQUARINGS = 40


@inner
def mix_targets(out: Floats, XY: Floats, f: int, weight: Floats, target_weight: Floats, scratch: Floats) -> None:
    """Set `out` to X'Yq, where q is the top eigenvector of Y'XX'Y and `XY[target, f]` holds X'y.

    Squaring that small matrix until only its top eigenvector is left is far cheaper than a call to LAPACK.
    """
    no_unrolling()
    S, squared, n_targets = scratch[0], scratch[1], len(XY)
    for a in range(n_targets):
        multiply(out, weight, XY[a, f])
        for b in range(a + 1):
            S[a, b] = S[b, a] = dot(out, XY[b, f]) * np.sqrt(target_weight[a] * target_weight[b])
    clear(out)
    for _ in range(_MOST_SQUARINGS):
        trace = purity = 0.0
        for a in range(n_targets):
            trace += S[a, a]
        if trace == 0:
            return
        for a in range(n_targets):
            for b in range(a + 1):
                product = 0.0
                for c in range(n_targets):
                    product += S[a, c] * S[b, c]
                squared[a, b] = squared[b, a] = product / (trace * trace)
            purity += squared[a, a]
        S, squared = squared, S
        if purity > 1 - 1e-8:  # then this squaring has left the other eigenvectors below rounding
            break
    top = 0
    for a in range(n_targets):
        if S[a, a] > S[top, top]:
            top = a
    for a in range(n_targets):
        add_multiple(out, S[top, a] * np.sqrt(target_weight[a]), XY[a, f])
