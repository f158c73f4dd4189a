"""Makes a convolutional network's weights fit bf16, at a fraction of the error that plain rounding leaves.

They are rounded one at a time, and those still to come compensate for each one's error, as far as their inputs
are correlated. This is the method of GPTQ.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocap_app.runtime.protocol import EXACT

_DAMPING = 0.1
"""Added to the diagonal of the inputs' covariance, as a share of its mean, since that is estimated from one image."""


def round_to_bf16(module: nn.Module, example: tuple[Tensor, ...]) -> None:
    hooks = [
        part.register_forward_pre_hook(_round)
        for name, part in module.named_modules()
        if isinstance(part, nn.Conv2d) and not name.startswith(EXACT)
    ]
    with torch.no_grad():
        module(*example)
    for hook in hooks:
        hook.remove()


def _round(layer: nn.Conv2d, given: tuple[Tensor]) -> None:
    assert layer.bias is not None and not isinstance(layer.padding, str)
    patches = functional.unfold(given[0], layer.kernel_size, padding=layer.padding, stride=layer.stride)[0]
    # OpenVINO rounds the bias too, so that is the first weight, on an input of 1.
    inputs = functional.pad(patches.unflatten(0, (layer.groups, -1)), (0, 0, 1, 0), value=1)  # (G, n, pixels)
    weights = torch.column_stack([layer.bias, layer.weight.flatten(1)]).unflatten(0, (layer.groups, -1))  # (G, out, n)
    hessian = (inputs @ inputs.mT).double()
    diagonal = hessian.diagonal(dim1=1, dim2=2)
    diagonal += _DAMPING * diagonal.mean(1, keepdim=True)
    factor = torch.linalg.cholesky(hessian.inverse(), upper=True).float()
    factor /= factor.diagonal(dim1=1, dim2=2)[..., None].clone()
    for i in range(weights.shape[-1]):
        error = weights[..., i, None] - weights[..., i, None].bfloat16()
        weights[..., i:] -= error * factor[:, None, i, i:]
    layer.bias[:], layer.weight[:] = weights[..., 0].flatten(), weights[..., 1:].reshape(layer.weight.shape)
